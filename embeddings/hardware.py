"""Choosing the device and the precision. Torch is imported only when the answer needs it."""

import os
from functools import cache
from typing import Literal, get_args

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.io.settings import one_of

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16"]


def resolve_device(device: Device) -> str:
    """`auto` never takes Apple's GPU, on which kgnli has not been run."""
    one_of(device, get_args(Device), "device")
    import torch

    _keep_within_quota()
    if device == "cpu":
        return device
    if device == "mps":
        if not torch.backends.mps.is_available():
            remedy = "It needs a Mac with Apple silicon. Elsewhere, use the device `auto`."
            raise InputError("the device `mps` was asked for, but torch finds none", remedy)
        return device
    if torch.cuda._is_in_bad_fork():
        cause = "this process was forked after CUDA had started, and cannot use it"
        remedy = 'Start processes with `multiprocessing.get_context("spawn")`.'
        if device == "cuda":
            raise InputError(cause, remedy)
        log.warning("Using the CPU, as %s. %s", cause, remedy)
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        remedy = "Install a CUDA build of torch on a machine with a GPU, or use the device `auto`."
        raise InputError("the device `cuda` was asked for, but torch finds none", remedy)
    return "cpu"


@cache
def _keep_within_quota() -> None:
    """torch counts the machine's cores, of which a container's quota or an affinity mask may allow fewer."""
    import loky
    import torch

    if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > loky.cpu_count():
        torch.set_num_threads(loky.cpu_count())


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name them. Counting them does not start CUDA."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [name.strip() for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if name.strip()]
    import torch

    return [str(number) for number in range(torch.cuda.device_count())]


def resolve_precision(precision: Precision, device: str) -> str:
    """bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if precision != "auto":
        return precision
    import torch

    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bfloat16" if native else "float32"
