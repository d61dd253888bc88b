"""Stands in for llama-bench, llama-perplexity and the probe on a Mac, by the name it is called under.

It reacts to the injection as the real ones would. $STANDIN/config sets speeds and faults.
With "real" set to a build of llama.cpp, that does the work, and this only adds what Metal would say.
"""

import math
import os
import struct
import sys
import time


def inherited(name):
    """A trial may get a clean environment, so the stand-in's own variables come from an ancestor."""
    pid, value = os.getpid(), os.environ.get(name)
    while value is None:
        with open(f"/proc/{pid}/stat") as stat:
            pid = stat.read().rpartition(")")[2].split()[1]
        with open(f"/proc/{pid}/environ") as variables:
            value = next((v.partition("=")[2] for v in variables.read().split("\0") if v.startswith(f"{name}=")), None)
    return value


STATE = inherited("STANDIN")
NAME = os.path.basename(sys.argv[0])
# Python literals instead of JSON, since importing json would double the cost of thousands of calls.
with open(f"{STATE}/config") as file:
    CONFIG = eval(file.read())
GUEST = inherited("STANDIN_ROLE") == "guest"
PREFIX = CONFIG.get("prefix", "LUME_METAL_")
INJECTED = os.path.isfile(os.environ.get("DYLD_INSERT_LIBRARIES", ""))
CEILING = os.environ.get(PREFIX + "APPLE_FAMILY_MAX", "")
ARM = "host" if not GUEST else "unlocked" if INJECTED else "stock"
DEVICE = "Apple Paravirtual device" if GUEST else CONFIG.get("chip", "Apple M1 Ultra")


def option(flag, default=None):
    """The last value counts, as in llama.cpp."""
    return next((value for word, value in reversed(list(zip(sys.argv, sys.argv[1:]))) if word == flag), default)


def log(text):
    print(text, file=sys.stderr)


def record_call():
    """Returns which call of this program in this arm it is, from 1."""
    call = {"name": NAME, "arm": ARM, "argv": sys.argv, "env": dict(os.environ), "pid": os.getpid()}
    call["vm_is_up"] = os.path.exists(f"{STATE}/vm/running")
    with open(f"{STATE}/calls", "a+") as calls:
        calls.write(f"{call}\n")
        calls.seek(0)
        return sum(line.startswith(str({"name": NAME, "arm": ARM})[:-1]) for line in calls)


def misbehave(call):
    """Acts out the faults meant for this call, and returns their names."""
    names = set()
    for fault in CONFIG.get("faults", []):
        if not option("-m", "").rpartition("/")[2].startswith(fault.get("models", "")):
            continue
        if NAME in fault.get("in", "llama-bench") and ARM in fault["arm"] and call in fault.get("calls", [call]):
            names.add(fault.get("do"))
            for path, text in fault.get("write", {}).items():
                with open(os.path.join(STATE, path), "w") as target:
                    target.write(text)
            for path in fault.get("remove", []):
                os.remove(os.path.join(STATE, path))
    if "crash" in names:
        log("ggml_metal: my last words")
        os.abort()
    if "no-kernel" in names:
        log('Error Domain=MTLLibraryErrorDomain Code=5 "Function kernel_mul_mv_x was not found in the library"')
        os.abort()
    if "out-of-memory" in names:
        log(
            "error: Insufficient Memory" * ("-v" in sys.argv) + "\ntest_prompt: failed to decode prompt batch, res = -3"
        )
        sys.exit(1)
    if "work" in names:
        while time.process_time() < 1.2:
            pass
    if "hang" in names:
        time.sleep(100)
    for _ in range(10000 if "flood" in names else 0):
        print("x" * 10000)
    return names


def load_metal(faults):
    """Returns the Apple family and the threadgroup memory."""
    shimmed = INJECTED and (CEILING.isdigit() or "lenient" in faults) and "ignore-shim" not in faults
    if not shimmed and "shimmed" not in faults:
        return (1005 if GUEST else CONFIG.get("family", 1007)), 32768
    family = int(CEILING[:4] or 1009)
    memory = int(os.environ.get(PREFIX + "MAX_THREADGROUP_MEMORY", 65536))
    status = f"[MetalproofShim] Enabled for {NAME} (appleFamilyMax={family} maxThreadgroupMemory={memory})"
    if not CONFIG.get("silent"):
        log(status)
    return (1005, 32768) if "ineffective" in faults else (family, max(memory, 32768))


def log_offload(faults):
    """What llama.cpp says as it loads a model."""
    if "cpu" in faults:
        log("warning: no usable GPU found, --gpu-layers option will be ignored")
    elif "no-log" not in faults:
        log(f"llama_model_load_from_file_impl: using device MTL0 ({DEVICE}) (unknown id) - 9000 MiB free")
        log(f"load_tensors: offloaded {10 if 'part' in faults else 23}/23 layers to GPU")


def use_gpu(seconds):
    """Makes the host count that much GPU time for this process, for as long as it lives."""
    with open(f"{STATE}/gpu/{os.getpid()}", "w") as client:
        client.write(f"{'guest' if GUEST else 'host'} {round(seconds * 1e9)}\n")


def log_device(family):
    lines = [f"GPU name:   MTL0 ({DEVICE})", f"GPU family: MTLGPUFamilyApple{family - 1000}  ({family})"]
    lines += ["GPU family: MTLGPUFamilyCommon3 (3003)"] + ([] if GUEST else ["GPU family: MTLGPUFamilyMetal4  (5002)"])
    for path in ("simdgroup reduction  ", "simdgroup matrix mul.", "has bfloat           "):
        lines.append(f"{path} = {str(family >= 1007).lower()}")
    lines.append(f"has tensor            = {str(not GUEST and CONFIG.get('tensor', False)).lower()}")
    log("\n".join(f"ggml_metal_device_init: {line}" for line in lines))


def work_for(seconds):
    """With "time_scale", work takes that share of its time at the speeds that are reported."""
    time.sleep(seconds * CONFIG.get("time_scale", 0))


def speed_of(arm, prompt):
    speeds = CONFIG.get("speeds", {"stock": (400, 12), "unlocked": (4800, 200), "host": (4900, 290)})
    return speeds[arm][not prompt] * CONFIG.get("scale", {}).get(ARM, 1)


def device_fields():
    return {
        "cpu_info": f"Accelerate, {CONFIG.get('chip', 'Apple M1 Ultra')}{' (Virtual)' * GUEST}",
        "gpu_info": DEVICE,
        "backends": "MTL,BLAS",
    }


def is_generated():
    return os.path.basename(option("-m", "")).startswith(("F16", "F32", "BF16", "Q", "IQ", "TQ", "MXFP4", "head"))


def run_real():
    """Returns the real program's stdout. "instead" has other arguments for an arm's scoring."""
    import subprocess

    instead = CONFIG.get("instead", {}).get(ARM, []) if NAME == "llama-perplexity" else []
    instead = [] if "-m" in instead and is_generated() or CONFIG.get("spared") in sys.argv else instead
    done = subprocess.run([f"{CONFIG['real']}/{NAME}", *sys.argv[1:], *instead], capture_output=True)
    of_the_cpu = ("offloaded", "graph splits", "no usable GPU", "model buffer size")
    lines = done.stderr.decode(errors="replace").splitlines()
    log("\n".join(line for line in lines if not any(words in line for words in of_the_cpu)))
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout.decode(errors="replace")


def row(prompt, generate, family, call):
    speed = speed_of("stock" if family < 1007 else ARM, prompt)
    said = " ".join([*sys.argv, *(f"{name}={value}" for name, value in os.environ.items())])
    speed *= math.prod(gains[not prompt] for setting, gains in CONFIG.get("settings", {}).items() if setting in said)
    if "cold" in CONFIG and not os.path.exists(f"{STATE}/warm-{ARM}"):
        speed /= 2
    wobble = CONFIG.get("wobble", 0.004)
    rates = [speed * (1 + wobble * ((call * 5 + i * 3) % 7 - 3) / 3) for i in range(int(option("-r")))]
    times = [round(1e9 * (prompt + generate) / rate) for rate in rates]
    work_for(sum(times) / 1e9 + (prompt or 1) / speed)  # the warm-up is one prompt, or one token
    return {
        "build_commit": CONFIG.get("commit", "ee3d1b54c"),
        "build_number": CONFIG.get("build_number", 10167),
        **device_fields(),
        "model_filename": option("-m"),
        "model_type": "llama 1B Q4_K - Medium",
        "model_size": 667078656,
        "n_threads": int(option("-t", option("--threads", 8))),
        "n_gpu_layers": int(option("-ngl", -1)),
        "n_batch": 2048,
        **({"poll": int(option("--poll"))} if option("--poll") else {}),
        "n_prompt": prompt,
        "n_gen": generate,
        "samples_ns": times,
        "samples_ts": [float(f"{1e9 * (prompt + generate) / ns:.6g}") for ns in times],
    }


def bench(call, faults):
    import json

    if "replay" in CONFIG:
        for suffix, stream in ((".json", sys.stdout), (".stderr", sys.stderr)):
            with open(CONFIG["replay"][ARM] + suffix) as recorded:
                stream.write(recorded.read())
        return
    family, _ = load_metal(faults)
    log_device(family)
    if "real" in CONFIG:
        print(json.dumps([{**real, **device_fields()} for real in json.loads(run_real())], indent=2))
        return
    os.stat(option("-m"))
    if option("-o") is None:  # as `make first-mac` runs it, to be seen by the host's counter
        use_gpu(0.5)
        time.sleep(1.5)
    tests = [(int(option("-p")), 0), (0, 1 if "less-work" in faults else int(option("-n")))]
    changes = {"cpu": {"gpu_info": "", "backends": "BLAS"}, "other-input": {"model_size": 1000}}
    changed = {key: value for name in faults for key, value in changes.get(name, {}).items()}
    rows = [{**row(*test, family, call), **changed} for test in tests if any(test)]
    if "part" in faults:
        log_offload(faults)
    print(json.dumps([] if "no-rows" in faults else rows, indent=2))


def save_logits(tilt):
    """Four tokens, in llama.cpp's layout. The first is likelier than the others by `tilt`."""
    context, chunks = int(option("-c")), int(option("--chunks"))
    # A generated model's logits are far apart, and its error is taken as a share of that.
    last = 4 * is_generated()
    offset = -1 - math.log(math.exp(tilt) + 2 + math.exp(last))
    first = 1000 + round(1000 * tilt) if tilt >= 0 else 0
    position = struct.pack("2f4H", 0.001, offset, first, 1000, 1000, 1000 + 1000 * last)
    with open(option("--kl-divergence-base"), "wb") as file:
        file.write(b"_logits_" + struct.pack("3i", context, 4, chunks) + bytes(4 * context * chunks))
        file.write(position * (chunks * (context - 1 - context // 2)))


def perplexity(faults):
    # The real one filters out the device's own lines.
    load_metal(faults)
    on_cpu = option("-dev") == "none"
    if CONFIG.get("names_gpu_early"):
        log(f"ggml_metal_device_init: GPU name:   MTL0 ({DEVICE})")
    if not on_cpu:
        log(f"0.00.200.589 I llama_prepare_model_devices: using device MTL0 ({DEVICE}) (unknown id) - 9 MiB free")
    if "real" in CONFIG:
        print(run_real())
        log(f"load_tensors: offloaded {0 if on_cpu else 9}/9 layers to GPU\nsched_reserve: graph splits = 2")
        return
    log(f"load_tensors: offloaded {0 if on_cpu else 23}/23 layers to GPU\nFinal estimate: PPL = 14.9327 +/- 2.62660")
    log(f"sched_reserve: graph splits = {9 if 'split' in faults else 2}")
    # A batch takes a prompt's time for each token, or one step of generation if that is longer.
    tokens, rows, arm = int(option("-c")) * int(option("--chunks")), int(option("-ub")), "stock" if on_cpu else ARM
    work_for(max(tokens / speed_of(arm, True), tokens / rows / speed_of(arm, False)))
    faults = {"garbage"} if "garbage-on-gpu" in faults and not on_cpu else faults
    if "blank" in faults:
        return
    tilts = {"nan": math.nan, "garbage": 9, "wrong": 9, "drift": 0.2, "last-bit": 0.031}
    save_logits(next((tilts[name] for name in faults if name in tilts), 0 if on_cpu else 0.03))


def probe(faults):
    family, memory = load_metal(faults)
    print(f"device={DEVICE}\nfamily={sys.argv[1]}\nsupports_family={str(int(sys.argv[1]) <= family).lower()}")
    print(f"max_threadgroup_memory={memory}\napple_family={family}\ncommon_family=3003")
    print(f"metal_family={0 if GUEST else 5002}")


def warm_up():
    """A warm-up is counted and given faults under a name of its own, so that a trial's number is its round."""
    global NAME
    NAME = "warm-up"
    misbehave(record_call())
    NAME = "llama-bench"
    open(f"{STATE}/warm-{ARM}", "w").close()
    if "real" in CONFIG:
        run_real()
    began = time.monotonic()
    # llama-bench runs a prompt twice, and generates one more token, for a warm-up of its own.
    work_for(2 * int(option("-p")) / speed_of(ARM, True) + (int(option("-n")) + 1) / speed_of(ARM, False))
    with open(f"{STATE}/warm-up-seconds", "a") as seconds:
        print(time.monotonic() - began, file=seconds)


def main():
    if "-h" in sys.argv and "real" in CONFIG:
        os.execv(f"{CONFIG['real']}/{NAME}", sys.argv)
    if "-h" in sys.argv:
        print("  -t, --threads <n>\n  --poll <0...100>\n  -ngl, --n-gpu-layers <n>  (default: -1)")
        print("  -fa, --flash-attn <on|off|auto>\n  --list-devices\n  -lv N\n   - 4: debug")
        return
    if NAME == "llama-bench" and option("-n") in ("0", "2") and option("-p") in ("0", "64") and option("-r") == "1":
        return warm_up()
    call = record_call()
    faults = misbehave(call)
    if NAME == "llama-bench":
        bench(call, faults)
    else:
        (perplexity if NAME == "llama-perplexity" else probe)(faults)


if __name__ == "__main__":
    main()
