"""Lets a command reuse its freed memory, and keeps glibc's allocator from holding that through the idle hour."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_OBJECTS_PER_COLLECTION = 50_000
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_memory() -> None:
    """Call before threads start. Each would get a heap of its own, and could not reuse what another has freed."""
    # Imports and cycles make many small objects with few loops among them. `collect_garbage` follows each cycle.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # Under lower limits, a third of a cycle goes to giving arrays back to the kernel and faulting them in again.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def collect_garbage() -> None:
    gc.collect()
    return_freed_memory()


def return_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
