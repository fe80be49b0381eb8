"""Making `multiprocessing` work in a confined process on Linux.

Its locks and shared arrays are files in /dev/shm, which every user's programs share, so the sandbox keeps it out of
reach. Unnamed semaphores in shared memory do the same job among processes that are forked from one another.
"""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
from typing import Any

_SemLock: Any = _multiprocessing.SemLock
_semaphores: list[mmap.mmap] = []  # keeps their memory mapped


def enable_process_pools() -> None:
    multiprocessing.set_start_method("fork", force=True)
    multiprocessing.set_start_method = lambda *_, **__: None  # the other methods need named semaphores
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]  # so it uses the temporary folder
    _multiprocessing.SemLock = _UnnamedSemLock


class _UnnamedSemLock:
    SEM_VALUE_MAX = _SemLock.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, maxvalue: int, *_: Any) -> Any:
        _semaphores.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_semaphores[-1]))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)  # 1 shares it between processes
        return _SemLock._rebuild(address, kind, maxvalue, None)
