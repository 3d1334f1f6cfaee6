"""Handing a finished weight's memory back to the system."""

import ctypes
import mmap

from torch import Tensor

from shotstats.scoring.process import GLIBC


def release(weight: Tensor) -> None:
    """Hand back the pages of a weight that is finished with, and will never be read again.

    Weights are mapped from their file, and stay resident while any other is in use. The copies
    made in packing them leave holes in the heap, which stay resident too.
    """
    if GLIBC and weight.is_contiguous():
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        stop = (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE * mmap.PAGESIZE
        size = ctypes.c_size_t(max(stop - start, 0))
        libc = ctypes.CDLL(None)
        libc.madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)
        libc.malloc_trim(0)
