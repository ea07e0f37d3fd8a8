"""A trainer's tensors on disk, with a checksum."""

import zlib
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from kgnli.io.atomic import atomic_file
from kgnli.io.progress import log

SAVE_EVERY_SECONDS = 30


def write_state(path: Path, state: dict[str, Tensor]) -> None:
    copies = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in state.items()}
    with atomic_file(path) as scratch:
        scratch.write_bytes(save(copies | {"crc": torch.tensor(_checksum(copies))}))


def read_state(path: Path) -> dict[str, Tensor] | None:
    """None if there is none, or it is damaged."""
    if not path.exists():
        return None
    try:
        saved = load_file(path)
        if saved.pop("crc").item() == _checksum(saved):
            return saved
    except (SafetensorError, KeyError):
        pass
    log.warning("%s is damaged; training starts again", path)
    return None


def _checksum(state: dict[str, Tensor]) -> int:
    return sum(zlib.crc32(tensor.numpy().tobytes()) for tensor in state.values())
