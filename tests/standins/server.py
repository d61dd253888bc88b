"""Stands in for llama-server and Ollama on a Mac, by the name it is called under. metal.py has the faults."""

import http.server
import json
import os
import random
import socketserver
import sys
import time

from metal import ARM, CONFIG, DEVICE, GUEST, NAME, STATE, load_metal, log, log_offload, misbehave, option, record_call

OLLAMA = NAME == "ollama"
TIE = 20  # the token that has a close rival
WORDS = ["a", "town", "grew", "by", "the", "sea", "where", "ships", "came", "in", "to", "trade"]


def story(seed, tokens):
    words = random.Random(seed)
    return [" " + words.choice(WORDS) for _ in range(tokens)]


def reply(prompt, tokens, faults, wants_odds):
    """The tokens of the reply. Each prompt starts with a label: B for a single request, C to F for concurrent ones."""
    concurrent = prompt[0] in "CDEF"
    # Concurrent requests are timed by the clock, so chance could otherwise make the guest look faster than its host.
    time.sleep(0.02 * (concurrent and GUEST))
    has_tensor_path = CONFIG.get("tensor") and not GUEST and "GGML_METAL_TENSOR_DISABLE" not in os.environ
    right = story(prompt + "with other kernels" * bool(has_tensor_path), tokens)
    if CONFIG.get("early_tie") and concurrent and wants_odds:
        return [*right[:TIE], " other"]
    if "rubbish-after-tie" in faults and concurrent:
        return right[: TIE + 9] + ["7|7<"] * (tokens - TIE - 9)
    if "less-work" in faults or ("less-work-together" in faults and concurrent):
        return right[:1]
    if "stops-at-second" in faults and prompt.startswith("B2"):
        return right[:1]
    if "wrong-past-4096" in faults and len(prompt.split()) > 4096:
        return story("another prompt", tokens)
    if "ending" in CONFIG:
        return [*right[:-1], CONFIG["ending"][ARM]]
    if "blank" in faults:
        return [""] * tokens
    if "wrong" in faults or ("wrong-at-second" in faults and prompt.startswith("B2")):
        return right[:-1] + [" wrong"]
    if "other-input" in faults or ("other-input-together" in faults and concurrent):
        return story("another prompt", tokens)
    if "near-tie" in faults and tokens > TIE:
        return [*right[:TIE], " other", *story(os.getpid(), tokens - TIE - 1)]
    if "miscounts" in faults and concurrent:
        return right[:4] + story(os.getpid(), tokens - 4)
    if "rubbish-later" in faults and prompt[0] == "E":
        return right[:20] + ["7|7<"] * (tokens - 20)
    return right


def odds(prompt, tokens, faults):
    def entry(place, token):
        own = {"token": token, "logprob": -0.7 - ("other-odds" in faults)}
        rival = " other" if token != " other" else story(prompt, TIE + 1)[TIE]
        gap = CONFIG.get("gap", 0.1) if place == TIE else 5
        return {**own, "top_logprobs": [own, {"token": rival, "logprob": own["logprob"] - gap}]}

    return [] if CONFIG.get("no_odds") else [entry(*pair) for pair in enumerate(tokens)]


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        faults = self.server.faults
        in_gpu = 0 if "cpu" in faults else 10 if "part" in faults else 23
        self.send({"models": [] if "no-log" in faults else [{"size": 23, "size_vram": in_gpu}]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open(f"{STATE}/requests", "a") as requests:
            requests.write(json.dumps({"arm": ARM, "path": self.path, **request}) + "\n")
        if "no-library" in self.server.faults:
            log(
                "ggml_metal_init: error: failed to initialize the Metal library\n"
                + "0  libggml.dylib 0x01 f + 4\n" * 30
            )
            return self.send({"error": "the runner has ended"}, 500)
        if "dead" in self.server.faults and "prompt" in request:
            log("error: Insufficient Memory (00000008:kIOGPUCommandBufferCallbackErrorOutOfMemory)")
            return self.send({"error": "Compute error."}, 500)
        if "adapters" in request and CONFIG.get("refuses_adapters"):
            return self.send({"error": "LoRA adapters are no longer supported"}, 400)
        if "chatty" in self.server.faults:
            log("a prompt with \0 in it\n" + ("x" * 999 + "\n") * 9000)
        if "messages" in request and self.path != "/api/create":
            tokens = CONFIG["picture"]
            timings = {"prompt_n": 300, "prompt_ms": 50, "predicted_n": len(tokens) + 1, "predicted_ms": 100}
            return self.send({"choices": [{"message": {"content": "".join(tokens)}}], "timings": timings})
        if "prompt" not in request:
            return self.send({"status": "success"})
        asked = request["options"]["num_predict"] if OLLAMA else request["n_predict"]
        wants_odds = request.get("n_probs") or request.get("logprobs")
        tokens = reply(request["prompt"], asked, self.server.faults, wants_odds)
        read, ms = len(request["prompt"].split()), (len(tokens) - 1) * (80 if ARM == "stock" else 5)
        if wants_odds:
            text, entries = ("response", "logprobs") if OLLAMA else ("content", "completion_probabilities")
            found = odds(request["prompt"], tokens, self.server.faults)
            return self.send(
                {text: "".join(tokens), entries: found, "prompt_eval_count" if OLLAMA else "tokens_evaluated": read}
            )
        if OLLAMA:
            timings = {"prompt_eval_count": read, "prompt_eval_duration": 1e8, "eval_count": len(tokens)}
            return self.send({"response": "".join(tokens), "eval_duration": ms * 1e6, **timings})
        timings = {"prompt_n": read, "prompt_ms": 100, "predicted_n": len(tokens), "predicted_ms": ms}
        if CONFIG.get("drafts"):
            timings.update(
                draft_n=100, draft_n_accepted=CONFIG.get("poor_share", 10) if "bad-drafts" in self.server.faults else 80
            )
        return self.send({"content": "".join(tokens), "tokens_evaluated": read, "timings": timings})


def main():
    if "serve" not in sys.argv and "--port" not in sys.argv:
        version = CONFIG.get("ollama", {}).get("guest" if GUEST else "host", "0.24.0")
        print(f"Warning: client version is {version}" if OLLAMA else "-lv N\n - 4: debug")
        return
    faults = misbehave(record_call())
    load_metal(faults)
    if GUEST and int(os.environ.get("OLLAMA_CONTEXT_LENGTH", option("-c", 0))) > CONFIG.get("room", 10**9):
        faults.add("part" if OLLAMA else "dead")
    if OLLAMA and "part" in faults:
        log('msg="offloaded 10/23 layers to GPU"')
    if OLLAMA:
        log(
            'msg="inference compute" ' + ("library=cpu" if "cpu" in faults else f'library=Metal description="{DEVICE}"')
        )
    elif option("-lv") == "4":
        log("common_init_result: fitting params to device memory ...")
        fit = "cannot meet free memory target" if "short-of-memory" in faults else "will leave 9 MiB, no changes needed"
        log(f"common_params_fit_impl: {fit}")
        log_offload(faults)
        context = int(option("-c", os.environ.get("LLAMA_ARG_CTX_SIZE", 0))) or 2048
        log(
            f"slot         init: id  0 | task -1 | new slot, n_ctx = {context // (2 if 'shrinks-context' in faults else 1)}"
        )
    port = os.environ["OLLAMA_HOST"].split(":")[1] if OLLAMA else option("--port")
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(port)), Handler, bind_and_activate=False)
    server.faults, server.allow_reuse_address = faults, True
    server.server_bind()
    server.server_activate()
    server.serve_forever()
