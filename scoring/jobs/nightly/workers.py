"""Who scores a run's batches: threads of this process, other processes, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, closing
from threading import Thread
from typing import TypeVar

from scoring.errors import TryAgain
from scoring.jobs.nightly.cluster import Cluster

# While one scores, the others read and write.
THREADS = 3
T = TypeVar("T")


class Workers(ExitStack):
    def __init__(self, processes: int | None, cluster: str | None) -> None:
        super().__init__()
        self.processes = processes
        self.cluster = self.enter_context(closing(Cluster(cluster))) if cluster else None
        try:
            self.executor = self._new_executor()
        except BaseException:
            self.close()
            raise

    def meanwhile(self, work: Callable[[], object]) -> None:
        """Start something that a worker would have to do anyway."""
        self.executor.submit(work)

    def each(self, work: Callable[[int], T], numbers: list[int]) -> Generator[T, None, None]:
        """The results as they come. The first failure ends it."""
        pending = []
        try:
            for number in numbers:
                pending.append(self.executor.submit(work, number))
            for future in self._as_completed(pending):
                yield self.cluster.result(future) if self.cluster else future.result()
        except BrokenExecutor:
            # The next model gets new ones.
            self.executor = self._new_executor()
            raise TryAgain(
                "A worker died, perhaps for lack of memory. The next run carries on from here."
            ) from None
        finally:
            # Those under way finish, so that nothing is written after the run has ended.
            wait([future for future in pending if not future.cancel()])

    def _as_completed(self, futures: list[Future[T]]) -> Iterator[Future[T]]:
        waiting = set(futures)
        while waiting:
            done, waiting = wait(waiting, timeout=1, return_when=FIRST_COMPLETED)
            yield from done
            # Dask itself would wait for a new worker for ever.
            if self.cluster and not done:
                self.cluster.require_workers()

    def _new_executor(self) -> Executor:
        if self.cluster:
            return self.cluster.executor()
        if self.processes and self.processes > 1:
            # Polars hangs after a fork.
            spawn = multiprocessing.get_context("spawn")
            return self.enter_context(ProcessPoolExecutor(self.processes, spawn, _become_a_worker))
        return self.enter_context(ThreadPoolExecutor(THREADS))


def die_with_parent() -> None:
    """Or a killed parent would leave this process behind."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def _become_a_worker() -> None:
    # The parent decides when to stop, and lets the batch under way finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    die_with_parent()
