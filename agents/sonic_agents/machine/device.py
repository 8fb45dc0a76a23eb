"""Where and how torch runs: the device, the precision and the allocator."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from sonic_agents.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (found := torch.cuda.device_count()):
        raise UserError(
            f"The device is {name}, but torch {torch.__version__} finds {found} CUDA devices. "
            "Use --device cpu, or install a CUDA build of torch."
        )
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    info = Path("/proc/cpuinfo")
    flags = info.read_text().split() if info.exists() else []
    return "avx512_bf16" in flags or "amx_bf16" in flags


def use_bfloat16(precision: str, device: torch.device) -> bool:
    if precision == "bfloat16" and not has_bfloat16(device):
        raise UserError(f"This {device.type} has no bfloat16. Set train_params.precision to auto.")
    return precision != "float32" and has_bfloat16(device)


def place(network: torch.nn.Module, device: torch.device) -> None:
    """Move a network to the device, with its kernels channels-last, as the frames are."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


@contextmanager
def single_frames() -> Iterator[None]:
    """Turn oneDNN off. It rearranges the weights at every call, which doubles one frame's time."""
    before = torch.backends.mkldnn.enabled
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = before


def reuse_freed_memory() -> None:
    """Stop glibc from returning each minibatch's memory to the kernel and faulting it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
