"""How much memory there is to spare, and handing a finished weight's back to the system."""

import ctypes
import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import torch
from torch import Tensor

from shotstats.scoring.process import GLIBC

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def spare(device: torch.device) -> int:
    """Return the bytes that this process can still take, within any container's or job's limit."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    held = psutil.Process().memory_info().rss
    within = [max(each - held, 0) for each in _limits()]
    return int(min([psutil.virtual_memory().available, *within]))


def _limits() -> Iterator[int]:
    """Yield the limits of the Linux control groups that hold this process, in either version."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controller, name in (line.split(":", 2) for line in lines):
        group = Path(name.lstrip("/"))
        for folder in group, *group.parents:
            with suppress(OSError, ValueError):  # it has no such limit, or that is "max"
                file = "memory.limit_in_bytes" if controller else "memory.max"
                yield int((_GROUPS / controller / folder / file).read_text())


def release(weight: Tensor) -> None:
    """Hand back the pages of a weight that is finished with, and will never be read again.

    Weights are mapped from their file, and stay resident while any other is in use. The copies
    made in packing them leave holes in the heap, which stay resident too.
    """
    if GLIBC and weight.is_cpu and (weight.is_contiguous() or weight.T.is_contiguous()):
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        stop = (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE * mmap.PAGESIZE
        size = ctypes.c_size_t(max(stop - start, 0))
        libc = ctypes.CDLL(None)
        libc.madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)
        libc.malloc_trim(0)
