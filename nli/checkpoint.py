"""The file from which interrupted training goes on."""

import json
from pathlib import Path
from typing import Any

import torch
import xxhash
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from kgnli.io.atomic import atomic_file
from kgnli.nli.saved import FORMAT_VERSION, check_version


def write_checkpoint(path: Path, tensors: dict[str, Tensor], state: dict[str, Any]) -> None:
    text = json.dumps(state)
    metadata = {"format_version": str(FORMAT_VERSION), "state": text, "checksum": _checksum(tensors, text)}
    with atomic_file(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))


def read_checkpoint(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
    """None if it is damaged."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        version = int(metadata.get("format_version", 1))
        tensors = load_file(path)
        state = json.loads(metadata.get("state", ""))
    except (SafetensorError, ValueError):
        return None
    check_version(version, path)
    is_whole = version == 1 or metadata.get("checksum") == _checksum(tensors, metadata["state"])
    return (tensors, state) if is_whole else None


def _checksum(tensors: dict[str, Tensor], state: str) -> str:
    digest = xxhash.xxh3_64(state.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
