"""A model on the hub can be named as people copy it."""

import hashlib
import json

import pytest

LABELS = ("Compact", "I-Compact", "I-Mini", "Q4_K_M")


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("hf:o/r:I-Compact", "I-Compact"),
        ("hf:o/r:compact", "Compact"),
        ("hf:o/r:K_M", None),
        ("hf:o/r:Mini", None),
        ("https://huggingface.co/o/r/blob/main/M%2DMIX-I-Mini.gguf", "I-Mini"),
        ("o/r:Q4_K_M", "Q4_K_M"),
        ("hf.co/o/r:I-Mini", "I-Mini"),
        ("https://huggingface.co/o/r/blob/main/M-MIX-I-Mini.gguf", "I-Mini"),
        ("https://huggingface.co/o/r/resolve/main/M-MIX-Compact.gguf?download=true", "Compact"),
        ("https://huggingface.co/o/r?show_file_info=M-MIX-Q4_K_M.gguf", "Q4_K_M"),
        ("https://huggingface.co/o/r/tree/main", None),
    ],
)
def test_spellings(mp, hub, typed, label):
    names = [f"M-MIX-{each}.gguf" for each in LABELS]
    files = [{"rfilename": n, "lfs": {"sha256": hashlib.sha256(n.encode()).hexdigest(), "size": 9}} for n in names]
    hub.files["/api/models/o/r/revision/main?blobs=true"] = json.dumps({"sha": "c0ffee", "siblings": files}).encode()
    done = mp("run", typed, "--rehearsal", "--dry-run", env={"HF_ENDPOINT": hub.url}, status=0 if label else 2)
    assert f"/M-MIX-{label}.gguf" in done.stdout if label else "hf:" in done.stderr
