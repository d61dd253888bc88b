# shellcheck shell=sh
# llama-server|ollama PROGRAM MODEL TASK CONTEXT [--api-key KEYS] [--api-key-file FILE] -- [SERVER-ARGUMENT|LAYER...]
# Starts the server on a loopback port, and posts the requests that lie beside this script. The server's log goes to
# stderr. Whoever supervises this script ends its whole process group, the server included. TASK is one of:
#   a number               prints one JSON object for each of that many samples
#   REQUEST:SAMPLE:TOKENS  prints the probabilities behind that reply; several are separated by commas
#   fill                   the same for a prompt that nearly fills the context
#   serve                  prints "ready PORT KEY", and keeps running. $METALPROOF_PORT is the first port to try
kind=$1 program=$2 model=$3 task=$4 context=$5 requests=${0%/*} key=${LLAMA_API_KEY-}
shift 5
if [ "$1" = --api-key ]; then key=$2 && shift 2; fi
key=${key%%,*}
if [ "$1" = --api-key-file ]; then key=$(grep -v '^#' "$2" | grep . | head -n 1) && shift 2; fi
shift
work=$PWD/../server store=$PWD/../ollama
rm -rf "$work" && mkdir "$work" || exit

# In a file, since a process list shows arguments.
printf 'Authorization:%s\n' "${key:+ Bearer $key}" >"$work/authorization"

fail() {
    echo "metalproof: $kind $*" >&2
    exit 1
}

# The server takes the carriage return for a part of the key, which no client can then send.
case $key in *"$(printf '\r')") fail "can't read a key file with Windows line ends. Save the file with Unix ones" ;; esac

# A signal that ended the server tells a crash from a kill. A server exits 0 only when it has caught SIGTERM or SIGINT.
# shellcheck disable=SC2317 # a trap calls it
end_as_server_did() {
    sleep 0.2
    ! kill -0 "$server" 2>/dev/null || exit 1
    wait "$server" 2>/dev/null
    exit $(($? > 128 ? $? : $? == 0 ? 143 : 1))
}

fetch() {
    curl -q --silent --noproxy '*' -H "@$work/authorization" "$@"
}

# curl exits 7 where nothing listens.
choose_port() {
    port=${METALPROOF_PORT:-$((20000 + $$ % 10000))} tries=0
    while :; do
        fetch --max-time 2 -o /dev/null "http://127.0.0.1:$port/"
        [ $? != 7 ] || return 0
        port=$((port + 1))
        [ $((tries += 1)) -lt 100 ] || fail "found no free port, or there is no curl"
    done
}

# Apple's sh and curl would drop the injection or die of it, so only the server gets it.
serve() {
    [ -z "${METALPROOF_INJECTION-}" ] || export "${METALPROOF_INJECTION?}"
    if [ "$task" != serve ] && [ "$task" != fill ]; then
        # Whatever a request says, llama-server would save each prompt to memory while the next one waits.
        export LLAMA_ARG_CACHE_RAM=0
        [ "$kind" != ollama ] || export OLLAMA_NUM_PARALLEL="${OLLAMA_NUM_PARALLEL:-4}"
    fi
    if [ "$kind" = ollama ]; then
        export HOME="$work" OLLAMA_HOST="127.0.0.1:$port" OLLAMA_MODELS="$store" OLLAMA_NOPRUNE=1 OLLAMA_NO_CLOUD=1
        export OLLAMA_KEEP_ALIVE="${OLLAMA_KEEP_ALIVE:--1}" OLLAMA_CONTEXT_LENGTH="${OLLAMA_CONTEXT_LENGTH:-$context}"
        exec "$program" serve
    fi
    exec "$program" -m "$model" --host 127.0.0.1 --port "$port" "$@"
}

wait_for() {
    tries=0
    until fetch --fail --max-time 5 -o /dev/null "$url$1"; do
        kill -0 "$server" 2>/dev/null || fail "died before it answered"
        [ $((tries += 1)) -lt 6000 ] || fail "did not answer in ten minutes"
        sleep 0.1
    done
}

# Puts that many words in the place of @WORDS@: numbered sentences, in an order that is the same on every machine.
with_words() {
    awk -v left="$1" 'NR == FNR { sentences[count++] = $0; next }
        (at = index($0, "@WORDS@")) {
            printf "%s", substr($0, 1, at - 1)
            while (left > 0) {
                seed = (seed * 75 + 74) % 65537
                size = split("Entry " seed ": " sentences[seed % count], words, " ")
                for (i = 1; i <= size && left-- > 0; i++) printf "%s ", words[i]
            }
            $0 = substr($0, at + length("@WORDS@"))
        }
        { print }' "$requests/sentences.txt" -
}

# PATH REQUEST [SAMPLE [TOKENS]]: keeps the reply as REQUESTSAMPLE, and prints the seconds that it took.
# The sample of a deep request is its number of words. It returns 1 if those were too many.
post() {
    reply=$work/$2${3-}
    marks="s/@SAMPLE@/${3-}/; s/\"@TOKENS@\"/${4-}/"
    case $2 in
    deep-odds) sed "$marks" "$requests/$2.json" | with_words "$3" ;;
    *) sed "$marks" "$requests/$2.json" ;;
    esac >"$reply.request" || exit
    answer=$(fetch -o "$reply" -w '%{http_code} %{time_total}' -H 'Content-Type: application/json' --data-binary "@$reply.request" "$url$1")
    rm "$reply.request"
    case $answer/$2 in
    200*) echo "${answer#* }" ;;
    000*) fail "died, or hung up on a request" ;;
    400*/deep-odds) return 1 ;;
    *)
        ! grep -q 'adapters are no longer supported' "$reply" ||
            fail "refuses this model's LoRA adapter, since its newer releases support none. Merge the adapter into the weights, or use --serve llama-server"
        fail "answered HTTP ${answer% *}: $(head -c 400 "$reply" | tr -s '\n ' ' ')"
        ;;
    esac
}

has_model() {
    [ -f "$store/created" ] && [ "$(cat "$store/created")" = "$requests $model $*" ]
}

# Later versions copy the whole model, so the store serves all the trials on this machine.
give_model_to_ollama() {
    mkdir -p "$store/blobs" || exit
    number=0
    for file in "$model" "$@"; do
        blob=$store/blobs/sha256-$(printf '%064d' $((number + 1)))
        number=$((number + 1))
        # Through a link, Ollama would change the date of the user's own file. A clone costs nothing on APFS.
        cp -c "$file" "$blob" 2>/dev/null || cp "$file" "$blob" || exit
    done
    post /api/create create >/dev/null
    printf '%s\n' "$requests $model $*" >"$store/created"
}

alone() {
    post "$endpoint" first "$1" >"$work/first$1.seconds"
    post "$endpoint" single "$1" >/dev/null
    echo null >"$work/picture$1"
    [ ! -f "$requests/picture.json" ] || post "$for_pictures" picture "$1" >/dev/null
}

together() {
    posts=
    for n in 1 2 3 4; do
        post "$endpoint" "together$n" "$1" >"$work/$n.seconds" &
        posts="$posts $!"
    done
    for post in $posts; do wait "$post" || exit; done
    printf '{"picture": %s, "loaded": %s, ' "$(cat "$work/picture$1")" "${loaded:-null}"
    printf '"first_token_seconds": %s, "single": %s, ' "$(cat "$work/first$1.seconds")" "$(cat "$work/single$1")"
    printf '"together_seconds": [%s], ' "$(cat "$work"/?.seconds | paste -s -d , -)"
    printf '"together": [%s,%s,%s,%s]}\n' "$(cat "$work/together1$1")" "$(cat "$work/together2$1")" \
        "$(cat "$work/together3$1")" "$(cat "$work/together4$1")"
}

odds() {
    path=$endpoint
    [ "$1" != picture ] || path=$for_pictures
    post "$path" "$1-odds" "$2" "$3" >/dev/null
    printf '{"request": "%s", "reply": %s}\n' "$1:$2" "$(cat "$work/$1-odds$2")"
}

# Only the server knows how many tokens a word takes, so a short prompt is tried first. The reply needs 32 tokens.
fill() {
    goal=$((context - context / 50 - 32)) words=$((context / 10))
    for _ in 1 2 3 4 5 6; do
        if ! post "$endpoint" deep-odds "$words" 32 >/dev/null; then
            words=$((words * 19 / 20))
            continue
        fi
        tokens=$(grep -E -o '"(tokens_evaluated|prompt_eval_count)": *[0-9]+' "$reply" | tr -cd 0-9)
        [ "${tokens:-0}" -gt 0 ] || fail "did not say how many tokens it read"
        if [ $((tokens * 20)) -ge $((goal * 19)) ]; then
            printf '{"request": "deep", "reply": %s}\n' "$(cat "$reply")"
            return
        fi
        words=$((words * goal / tokens))
    done
    fail "took no prompt that fills a context of $context tokens"
}

measure() {
    post "$endpoint" warm >/dev/null
    loaded=
    [ "$kind" != ollama ] || loaded=$(fetch --fail --max-time 30 "$url/api/ps")
    # The single requests come first: requests that race leave the server in no repeatable state.
    number=0
    while [ $((number += 1)) -le "$task" ]; do alone "$number"; done
    number=0
    while [ $((number += 1)) -le "$task" ]; do together "$number"; done
}

choose_port
url=http://127.0.0.1:$port
has_model "$@" || rm -rf "$store"
serve "$@" >&2 &
server=$!
trap '[ $? = 0 ] || end_as_server_did' EXIT
if [ "$kind" = ollama ]; then
    endpoint=/api/generate for_pictures=/api/generate
    wait_for /api/version
    has_model "$@" || give_model_to_ollama "$@"
else
    endpoint=/completion for_pictures=/v1/chat/completions
    wait_for /health
fi
case $task in
serve)
    printf 'ready %s %s\n' "$port" "$key"
    wait "$server"
    fail "ended by itself, with status $?"
    ;;
fill) fill ;;
*:*) echo "$task" | tr ',:' '\n ' | while read -r request sample tokens; do odds "$request" "$sample" "$tokens"; done || exit ;;
*) measure ;;
esac
kill "$server"
wait "$server" 2>/dev/null
exit 0
