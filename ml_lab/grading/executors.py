"""Where the jobs run: in threads here, each of which supervises one student's process, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from ml_lab._support.errors import UserError
from ml_lab.sandbox.launch import close_launchers

T = TypeVar("T")

_CONNECT_SECONDS = 10


@contextmanager
def open_executor(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Yield an executor and how many jobs it runs at once."""
    if scheduler is not None:
        with _cluster(scheduler) as client:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        return
    # A job is mostly short exchanges with the sandbox. By default each could wait 5 ms for the thread that stores.
    sys.setswitchinterval(0.0005)
    threads = ThreadPoolExecutor(jobs)
    try:
        yield threads, jobs
    except BaseException:
        threads.shutdown(wait=False, cancel_futures=True)
        close_launchers()  # which makes the running jobs return
        raise
    finally:
        threads.shutdown()


def as_completed(
    executor: Executor, workers: int, function: Callable[..., Any], jobs: Iterable[tuple[T, tuple[Any, ...]]]
) -> Iterator[tuple[T, Future[Any]]]:
    """Yield each job's label and future. Jobs are taken only as needed, so memory does not grow with the class."""
    running: dict[Future[Any], T] = {}

    def finished() -> Iterator[tuple[T, Future[Any]]]:
        # Without a timeout, Ctrl-C could not interrupt the wait on Windows.
        for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future

    for label, arguments in jobs:
        running[executor.submit(function, *arguments)] = label
        while len(running) >= 2 * workers:
            yield from finished()
    while running:
        yield from finished()


def _cluster(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise UserError('--scheduler needs Dask. In ML Lab\'s repository, run: pip install ".[cluster]"') from None
    library: Any = distributed
    try:
        client = library.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    try:
        client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise UserError(f"The scheduler at {address} has no workers. Start one with: dask worker {address}") from None
    return client
