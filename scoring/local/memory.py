"""Requests to the allocator and to oneDNN that keep scoring quick and its memory flat."""

import ctypes
import mmap
import os
import platform

from torch import Tensor

_GLIBC = platform.libc_ver()[0] == "glibc"
# From <malloc.h>
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def release(weight: Tensor) -> None:
    """Hand back the pages of a weight that is finished with, and will never be read again.

    Weights are mapped from their file, and stay resident while any other is in use. The copies
    made in packing them leave holes in the heap, which stay resident too.
    """
    if _GLIBC and weight.is_contiguous():
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        stop = (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE * mmap.PAGESIZE
        size = ctypes.c_size_t(max(stop - start, 0))
        libc = ctypes.CDLL(None)
        libc.madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)
        libc.malloc_trim(0)


def keep_freed_pages() -> None:
    """Have the allocator reuse the memory of activations, from now on in this process.

    By default it hands each back to the system, and faulting the pages in again for the next
    layer takes a tenth of the time.
    """
    if _GLIBC:
        for option, size in (
            (_M_MMAP_THRESHOLD, 2**25),
            (_M_TRIM_THRESHOLD, 2**27),
            (_M_TOP_PAD, 2**26),
        ):
            ctypes.CDLL(None).mallopt(option, size)


def limit_kernel_caches() -> None:
    """Keep few compiled kernels. This works only before oneDNN is first used.

    Each task has shapes of its own, and by default a thousand kernels are kept in each of two
    caches, which grows by over 500 MB in a long run.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
