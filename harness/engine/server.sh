# shellcheck shell=sh
# llama-server|ollama PROGRAM MODEL SAMPLES PROMPT-WORDS TOKENS THREADS [--picture FILE] [SERVER-ARGUMENT...]
# Starts the server on a loopback port, and prints one JSON object for each sample. The server's log
# goes to stderr. Whoever supervises this script ends its whole process group, the server included.
# With 0 samples it prints "ready PORT", and keeps the server running. $METALPROOF_PORT may choose that port.
kind=$1 program=$2 model=$3 samples=$4 words=$5 tokens=$6 threads=$7
shift 7
picture='' key=${LLAMA_API_KEY-} previous='' slots=4 picture_tokens=0
key=${key%%,*}
if [ "${1-}" = --picture ]; then picture=$2 && shift 2; fi
for word; do
    case $previous in
    --api[-_]key) key=${word%%,*} ;;
    --api[-_]key[-_]file) key=$(grep -v '^#' "$word" | tr -d '\r' | grep . | head -n 1) ;;
    -np | --parallel) if [ "$word" -gt 4 ] 2>/dev/null; then slots=$word; fi ;;
    -mm | --mmproj) picture_tokens=4096 ;; # a large photo takes thousands
    esac
    previous=$word
done
work=$PWD/../server store=$PWD/../ollama
context=$((2 * words + tokens + picture_tokens + 64))
rm -rf "$work" && mkdir "$work" || exit

fail() {
    echo "metalproof: $kind $*" >&2
    exit 1
}

fetch() {
    curl -q --silent --noproxy '*' -H "Authorization:${key:+ Bearer $key}" "$@"
}

# curl exits 7 where nothing listens.
choose_port() {
    port=${METALPROOF_PORT:-$((20000 + $$ % 10000))}
    [ -z "${METALPROOF_PORT-}" ] || return 0
    while :; do
        fetch --max-time 2 -o /dev/null "http://127.0.0.1:$port/"
        [ $? != 7 ] || return 0
        [ $((port += 1)) -lt 30100 ] || fail "found no free port, or there is no curl"
    done
}

# Apple's sh and curl would drop the injection or die of it, so only the server gets it.
serve() {
    [ -z "${METALPROOF_INJECTION-}" ] || export "${METALPROOF_INJECTION?}"
    # Whatever a request says, llama-server would save each prompt to memory while the next one waits.
    export LLAMA_ARG_CACHE_RAM=0
    if [ "$kind" = ollama ]; then
        export HOME="$work" OLLAMA_HOST="127.0.0.1:$port" OLLAMA_MODELS="$store" OLLAMA_NOPRUNE=1 OLLAMA_NO_CLOUD=1
        export OLLAMA_NUM_PARALLEL="${OLLAMA_NUM_PARALLEL:-4}" OLLAMA_KEEP_ALIVE="${OLLAMA_KEEP_ALIVE:--1}" \
            OLLAMA_CONTEXT_LENGTH="${OLLAMA_CONTEXT_LENGTH:-$context}"
        exec "$program" serve
    fi
    [ "$threads" = 0 ] || set -- -t "$threads" "$@"
    exec "$program" -m "$model" --host 127.0.0.1 --port "$port" -ngl 999 -np 4 -c $((slots * context)) "$@"
}

wait_for() {
    tries=0
    until fetch --fail --max-time 5 -o /dev/null "$url$1"; do
        kill -0 "$server" 2>/dev/null || fail "died before it answered"
        [ $((tries += 1)) -lt 6000 ] || fail "did not answer in ten minutes"
        sleep 0.1
    done
}

# PATH BODY NAME: keeps the reply under that name, and prints the seconds that it took.
post() {
    answer=$(fetch -o "$work/$3" -w '%{http_code} %{time_total}' -H 'Content-Type: application/json' -d "$2" "$url$1")
    case $answer in
    200*) echo "${answer#* }" ;;
    000*) fail "died, or hung up on a request" ;;
    *) fail "answered HTTP ${answer% *}: $(head -c 400 "$work/$3" | tr -s '\n ' ' ')" ;;
    esac
}

has_model() {
    [ -f "$store/created" ] && [ "$(cat "$store/created")" = "$model" ]
}

# Ollama takes a file by its hash, and does not check it. Later versions copy the whole model, so the
# store serves all the trials on this machine.
give_model_to_ollama() {
    blob=$(printf '%064d' 1)
    mkdir -p "$store/blobs" || exit
    # Through a link, Ollama would change the date of the user's own file. A clone costs nothing on APFS.
    cp -c "$model" "$store/blobs/sha256-$blob" 2>/dev/null || cp "$model" "$store/blobs/sha256-$blob" || exit
    post /api/create "{\"model\": \"m\", \"files\": {\"m.gguf\": \"sha256:$blob\"}, \"stream\": false}" created >/dev/null
    printf '%s\n' "$model" >"$store/created"
}

# About a token for each word, leaving room for an ending.
make_filler() {
    count=24
    while [ "$count" -lt "$words" ]; do
        for word in The old road runs down from the hills to the sea and a small town has grown up where it ends; do
            [ $((count += 1)) -gt "$words" ] || printf '%s ' "$word"
        done
    done
}

# Ollama stops where the model ends its text, and a model rarely ends a long list that has just begun.
listing='Here are 500 facts about that town:\n1. It is old.\n2. It lies by the sea.\n3.'

# HUNDREDS. Requests that race can differ in their last bits. In a count, that hardly changes a token.
counting() {
    printf 'Count on to 9999: %d01, %d02, %d03,' "$1" "$1" "$1"
}

# LABEL TOKENS ENDING. Each prompt starts with a word of its own, so that no cache has any of it.
body() {
    if [ "$kind" = ollama ]; then
        printf '{"model": "m", "prompt": "%s %s", "raw": true, "stream": false, "options": ' "$1" "$filler$3"
        # Without num_batch, Ollama picks one by the free memory of each machine.
        printf '{"temperature": 0, "seed": 1, "num_predict": %d, "num_thread": %d, "num_batch": 512}}' "$2" "$threads"
    else
        printf '{"prompt": "%s %s", "n_predict": %d, "temperature": 0, "seed": 1, ' "$1" "$filler$3" "$2"
        printf '"cache_prompt": false, "ignore_eos": true, "response_fields": ["content", "timings", "tokens_evaluated"]}'
    fi
}

# LABEL. The picture is too large for an argument, so the request is a file.
picture_body() {
    printf '{"max_tokens": %d, "temperature": 0, "seed": 1, "cache_prompt": false, "messages": [{"role": "user", ' "$tokens"
    printf '"content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,'
    base64 <"$picture" | tr -d '\r\n'
    printf '"}}, {"type": "text", "text": "Question %s: describe this picture in detail."}]}]}' "$1"
}

alone() {
    post "$endpoint" "$(body "A$1" 1 "$listing")" first >"$work/first$1"
    post "$endpoint" "$(body "B$1" "$tokens" "$listing")" "single$1" >/dev/null
    echo null >"$work/picture$1"
    [ -n "$picture" ] || return 0
    picture_body "$1" >"$work/request"
    post /v1/chat/completions "@$work/request" "picture$1" >/dev/null
}

together() {
    requests='' hundreds=0
    for name in C D E F; do
        ending=$(counting $((hundreds + 1))) hundreds=$((hundreds + 1))
        post "$endpoint" "$(body "$name$1" "$tokens" "$ending")" "$name" >"$work/$name.seconds" &
        requests="$requests $!"
    done
    for request in $requests; do wait "$request" || exit; done
    printf '{"picture": %s, ' "$(cat "$work/picture$1")"
    printf '"loaded": %s, "first_token_seconds": %s, "single": %s, "together_seconds": [%s], "together": [%s,%s,%s,%s]}\n' \
        "${loaded:-null}" "$(cat "$work/first$1")" "$(cat "$work/single$1")" "$(cat "$work"/?.seconds | paste -s -d , -)" \
        "$(cat "$work/C")" "$(cat "$work/D")" "$(cat "$work/E")" "$(cat "$work/F")"
}

choose_port
url=http://127.0.0.1:$port
has_model || rm -rf "$store"
serve "$@" >&2 &
server=$!
if [ "$kind" = ollama ]; then
    endpoint=/api/generate
    wait_for /api/version
    has_model || give_model_to_ollama
else
    endpoint=/completion
    wait_for /health
fi
filler=$(make_filler)
if [ "$samples" = 0 ]; then
    # A request with no prompt makes Ollama load the model, and so meet the shim.
    [ "$kind" != ollama ] || post "$endpoint" '{"model": "m"}' warm >/dev/null
    echo "ready $port"
    wait "$server"
    fail "ended by itself, with status $?"
fi
post "$endpoint" "$(body Warm 2 "$listing")" warm >/dev/null
loaded=
[ "$kind" != ollama ] || loaded=$(fetch --fail --max-time 30 "$url/api/ps")
# The single requests come first: requests that race leave the server in no repeatable state.
number=0
while [ $((number += 1)) -le "$samples" ]; do alone "$number"; done
number=0
while [ $((number += 1)) -le "$samples" ]; do together "$number"; done
kill "$server"
wait "$server" 2>/dev/null
exit 0
