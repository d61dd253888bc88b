"""Stands in for a ggml program that draws a picture: draw INPUT OUTPUT. metal.py has the faults."""

import os
import sys
import time

from metal import CONFIG, GUEST, load_metal, log_offload, misbehave, record_call, use_gpu


def main():
    faults = misbehave(record_call())
    load_metal(faults)
    log_offload(faults)
    if "opens-gpu" in faults or "uses-gpu" in faults:
        use_gpu(0.5 if "uses-gpu" in faults else 0.0002)
        time.sleep(1.5)  # long enough for a reading, even on a busy machine
    if "lingers" in faults:
        time.sleep(9)
    with open(sys.argv[1], "rb") as source:
        picture = b"another input" if "other-input" in faults else source.read()
    if CONFIG.get("tensor") and not GUEST and "GGML_METAL_TENSOR_DISABLE" not in os.environ:
        picture += b" with other kernels"
    with open(sys.argv[2], "wb") as target:
        target.write(bytes(len(picture)) if "blank" in faults or "wrong" in faults else picture[::-1])
        target.truncate(1 if "less-work" in faults else None)
