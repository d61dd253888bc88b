"""Damaged weights, which stand in for a faulty kernel."""

import numpy as np
from support import write

# Where in a block its scale lies, if not at the start.
SCALE_AT = {"Q2_K": 80, "Q3_K": 108, "Q6_K": 208, "TQ2_0": 64}
WITH_SECOND_SCALE = ("Q4_1", "Q5_1", "Q2_K", "Q4_K", "Q5_K")
PLAIN = {"F32": np.float32, "F16": np.float16}


def times(blocks, kind, factor):
    """Multiplies the weights of some blocks in place. MXFP4's scale can only be doubled."""
    if kind in PLAIN:
        blocks.view(PLAIN[kind])[...] *= factor
    elif kind == "BF16":
        words = blocks.view(np.uint16)
        words[...] = ((words.astype(np.uint32) << 16).view(np.float32) * np.float32(factor)).view(
            np.uint32
        ) + 0x8000 >> 16
    elif kind == "MXFP4":
        blocks[..., 0] += 1
    elif kind == "IQ1_M":
        parts = blocks[..., 49:56:2]
        scale = sum((parts[..., i].astype(np.uint16) >> 4) << 4 * i for i in range(4)).astype(np.uint16)
        scale = (scale.view(np.float16) * np.float16(factor)).view(np.uint16)
        for i in range(4):
            parts[..., i] = parts[..., i] & 15 | (scale >> 4 * i & 15) << 4
    else:
        at = SCALE_AT.get(kind, 0)
        blocks[..., at : at + 2 + 2 * (kind in WITH_SECOND_SCALE)].view(np.float16)[...] *= factor


def zero_a_byte(blocks, kind):
    blocks[..., {"F32": 7, "MXFP4": 8}.get(kind, blocks.shape[-1] // 2 | 1)] = 0


# Each takes a matrix as rows of blocks of bytes.
DAMAGES = {
    "rows": lambda blocks, _: blocks[::32].fill(0),
    "last blocks": lambda blocks, _: blocks[:, -1].fill(0),
    "bytes": zero_a_byte,
    "3% high": lambda blocks, kind: times(blocks, kind, 1.03),
    "one doubled": lambda blocks, kind: times(blocks[5, 2:3], kind, 2),
}
NEWER_THAN_THE_READER = {42: ("Q2_0", 64, 18)}


def matrices(path):
    """The name, type, place and shape in bytes of each. A plain type's block is 32 weights."""
    import gguf  # only `make test-all` installs it

    class Reader(gguf.GGUFReader):
        def _build_tensors(self, start, fields):
            self.found = [(f.name, f.parts[3], int(f.parts[4][0]), int(start + f.parts[5][0])) for f in fields]

    for name, sizes, number, at in Reader(path).found:
        if number in NEWER_THAN_THE_READER:
            kind, weights, size = NEWER_THAN_THE_READER[number]
        else:
            kind, (weights, size) = gguf.GGMLQuantizationType(number).name, gguf.GGML_QUANT_SIZES[number]
        weights, size = (32, 32 * size) if weights == 1 else (weights, size)
        if len(sizes) > 1 and sizes[0] % weights == 0:
            yield name, kind, at, (int(sizes[1:].prod()), int(sizes[0]) // weights, size)


def damaged_copy(model, path, kernel, damage, only=""):
    """`kernel` is a type, or "TYPE experts". Gives None if the model does not use it. Tokens are looked up on the CPU."""
    weights, (wanted, _, experts) = np.fromfile(model, np.uint8), kernel.partition(" ")
    for name, kind, at, shape in matrices(model):
        is_used = kind == wanted and ("_exps" in name) == bool(experts) and only in name and "token_embd" not in name
        if is_used and (damage != "one doubled" or (shape[0] > 5 and shape[1] > 2)):
            DAMAGES[damage](weights[at : at + np.prod(shape)].reshape(shape), kind)
    return write(path, weights.tobytes()) if weights.tobytes() != model.read_bytes() else None
