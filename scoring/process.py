"""Settings of the whole process that keep scoring quick and its memory flat. Needs no torch.

A caller's process is left as it was found. Only a process that is ours gets lasting settings.
"""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

GLIBC = platform.libc_ver()[0] == "glibc"

# From <malloc.h>: M_MMAP_THRESHOLD, M_TRIM_THRESHOLD and M_TOP_PAD
_ALLOCATOR = {-3: 2**25, -1: 2**27, -2: 2**26}

# Each batch has shapes of its own, and by default oneDNN keeps a thousand compiled kernels in
# each of two caches, which grows by over 500 MB in a long run. It reads these on first use.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "32"}

_SET_BY_TORCH = "TORCHINDUCTOR_CACHE_DIR"  # to its default, as transformers is imported

_claimed = False


def claim() -> None:
    """Say that this process exists to score, as the command line's and a Dask worker's do."""
    global _claimed
    _claimed = True
    for name, value in _KERNEL_CACHES.items():
        os.environ.setdefault(name, value)


def keep_freed_pages() -> None:
    """In a claimed process, have the allocator reuse the memory of activations from now on.

    By default it hands each back to the system, and faulting the pages in again for the next
    layer takes a tenth of the time. glibc has no way to undo this.
    """
    if GLIBC and _claimed:
        for option, size in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, size)


@contextmanager
def scoring_environment() -> Iterator[None]:
    """Ask oneDNN to keep few kernels, and put the environment back afterwards."""
    added = {name: value for name, value in _KERNEL_CACHES.items() if name not in os.environ}
    absent = {*added, _SET_BY_TORCH} - os.environ.keys()
    os.environ.update(added)
    try:
        yield
    finally:
        for name in absent:
            os.environ.pop(name, None)
