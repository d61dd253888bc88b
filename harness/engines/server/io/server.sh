# shellcheck shell=sh
# llama-server|ollama PROGRAM MODEL TASK CONTEXT [--api-key KEYS] [--api-key-file FILE] -- [SERVER-ARGUMENT|LAYER...]
# Starts the server on a loopback port, and posts the requests that lie beside this script. The server's log goes to
# stderr. Whoever supervises this script ends its whole process group, the server included.
# session.c turns TASK and CONTEXT into steps, which come on stdin, one to a line:
#   post PATH NAME SAMPLE TOKENS   posts NAME.json with those two values filled in, and prints the reply
#   start PATH NAME SAMPLE         the same in the background; `wait` prints the replies
#   get PATH NAME
#   fill PATH GOAL WORDS TOKENS    posts a prompt of nearly GOAL tokens, made of the words on the rest of stdin
#   serve                          prints "ready PORT KEY", and keeps running. $METALPROOF_PORT is the first port to try
kind=$1 program=$2 model=$3 context=$5 requests=${0%/*} key=${LLAMA_API_KEY-}
shift 5
if [ "$1" = --api-key ]; then key=$2 && shift 2; fi
key=${key%%,*}
if [ "$1" = --api-key-file ]; then key=$(grep -v '^#' "$2" | grep . | head -n 1) && shift 2; fi
shift
work=$PWD/../server store=$PWD/../ollama
rm -rf "$work" && mkdir "$work" || exit

# The API key goes in a file, since a process list shows arguments.
printf 'Authorization:%s\n' "${key:+ Bearer $key}" >"$work/authorization"

fail() {
    echo "metalproof: $kind $*" >&2
    exit 1
}

# With Windows line ends, the server treats the carriage return as part of the key, so no client can send the
# key.
case $key in *"$(printf '\r')") fail "can't read a key file with Windows line ends. Save the file with Unix ones" ;; esac

# Exits with the signal that ended the server, so that the harness can tell a crash from a kill. A server
# exits 0 only when it has caught SIGTERM or SIGINT.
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

# Sets $port to a free port. curl exits with status 7 when nothing listens on a port.
choose_port() {
    port=${METALPROOF_PORT:-$((20000 + $$ % 10000))} tries=0
    while :; do
        fetch --max-time 2 -o /dev/null "http://127.0.0.1:$port/"
        [ $? != 7 ] || return 0
        port=$((port + 1))
        [ $((tries += 1)) -lt 100 ] || fail "found no free port, or there is no curl"
    done
}

# Only the server gets the shim, since Apple's sh and curl would drop the injection or crash on it.
serve() {
    [ -z "${METALPROOF_INJECTION-}" ] || export "${METALPROOF_INJECTION?}"
    if [ "$kind" = ollama ]; then
        export HOME="$work" OLLAMA_HOST="127.0.0.1:$port" OLLAMA_MODELS="$store" OLLAMA_NOPRUNE=1 OLLAMA_NO_CLOUD=1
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

# PATH NAME: posts stdin to PATH, and saves the reply as $work/NAME. Returns 1 if the server refuses a prompt
# that is too long.
send() {
    reply=$work/$2
    cat >"$reply.request" || exit
    answer=$(fetch -o "$reply" -w '%{http_code} %{time_total}' -H 'Content-Type: application/json' --data-binary "@$reply.request" "$url$1")
    rm "$reply.request"
    case $answer/$2 in
    200*) echo "${answer#* }" >"$reply.seconds" ;;
    000*) fail "died, or hung up on a request" ;;
    400*/deep) return 1 ;;
    *)
        ! grep -q 'adapters are no longer supported' "$reply" ||
            fail "refuses this model's LoRA adapter, since its newer releases support none. Merge the adapter into the weights, or use --serve llama-server"
        fail "answered HTTP ${answer% *}: $(head -c 400 "$reply" | tr -s '\n ' ' ')"
        ;;
    esac
}

# NAME SAMPLE TOKENS: prints the request NAME.json with its two placeholders filled in.
filled_in() {
    sed "s/@SAMPLE@/${2-}/; s/\"@TOKENS@\"/${3-}/" "$requests/$1.json"
}

# NAME SAMPLE TOKENS: prints a request that was saved in two halves, with stdin between them.
around() {
    printf %s "$(filled_in "$@")" && cat && filled_in "$1-end" "$2" "$3"
}

# PATH NAME SAMPLE TOKENS
post() {
    case $2 in
    picture*) around "$2" "$3" "${4-}" <"$requests/picture.base64" ;;
    *) filled_in "$2" "${3-}" "${4-}" ;;
    esac | send "$1" "$2:${3-}" || exit
}

print_reply() {
    printf '\n@reply %s %s\n' "$1" "$(cat "$work/$1.seconds")"
    cat "$work/$1"
}

has_model() {
    [ -f "$store/created" ] && [ "$(cat "$store/created")" = "$requests $model $*" ]
}

# Creates the model in our private Ollama store. Later versions of Ollama copy the whole model, so the store
# is kept for all the trials on this machine.
give_model_to_ollama() {
    mkdir -p "$store/blobs" || exit
    number=0
    for file in "$model" "$@"; do
        blob=$store/blobs/sha256-$(printf '%064d' $((number + 1)))
        number=$((number + 1))
        # This is a copy, because through a link Ollama would change the date of the user's own file. On APFS,
        # cp -c makes a clone, which costs nothing.
        cp -c "$file" "$blob" 2>/dev/null || cp "$file" "$blob" || exit
    done
    post /api/create create
    printf '%s\n' "$requests $model $*" >"$store/created"
}

# PATH GOAL WORDS TOKENS: posts a prompt of nearly GOAL tokens, and prints the reply. Only the server can
# count tokens, so this starts with WORDS words and corrects that number after each try.
fill() {
    goal=$2 words=$3 reply_tokens=$4
    cat >"$work/words"
    for _ in 1 2 3 4 5 6; do
        head -n "$words" "$work/words" | tr '\n' ' ' | around deep "$words" "$reply_tokens" >"$work/prompt"
        if ! send "$1" deep <"$work/prompt"; then
            words=$((words * 19 / 20))
            continue
        fi
        tokens=$(grep -E -o '"(tokens_evaluated|prompt_eval_count)": *[0-9]+' "$reply" | tr -cd 0-9)
        [ "${tokens:-0}" -gt 0 ] || fail "did not say how many tokens it read"
        [ $((tokens * 20)) -lt $((goal * 19)) ] || { print_reply deep && return; }
        words=$((words * goal / tokens))
    done
    fail "took no prompt that fills a context of $context tokens"
}

choose_port
url=http://127.0.0.1:$port
has_model "$@" || rm -rf "$store"
serve "$@" </dev/null >&2 &
server=$!
trap '[ $? = 0 ] || end_as_server_did' EXIT
if [ "$kind" = ollama ]; then
    wait_for /api/version
    has_model "$@" || give_model_to_ollama "$@"
else
    wait_for /health
fi
started='' names=''
while read -r step path name sample tokens; do
    case $step in
    post) post "$path" "$name" "$sample" "$tokens" && print_reply "$name:$sample" ;;
    start)
        post "$path" "$name" "$sample" &
        started="$started $!" names="$names $name:$sample"
        ;;
    wait)
        for each in $started; do wait "$each" || exit; done
        for each in $names; do print_reply "$each"; done
        started='' names=''
        ;;
    get) printf '\n@reply %s 0\n' "$name" && fetch --fail --max-time 30 "$url$path" ;;
    fill) fill "$path" "$name" "$sample" "$tokens" ;;
    serve)
        printf 'ready %s %s\n' "$port" "$key"
        wait "$server"
        fail "ended by itself, with status $?"
        ;;
    esac
done
kill "$server"
wait "$server" 2>/dev/null
exit 0
