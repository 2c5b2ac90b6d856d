"""Who scores a run's batches: threads of this process, other processes, or a Dask cluster."""

import multiprocessing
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
from typing import TypeVar

from scoring import logs
from scoring.errors import TryAgain, detached
from scoring.jobs.nightly.cluster import Cluster
from scoring.jobs.processes import become_a_child

# While one scores, the others read and write.
THREADS = 3
T = TypeVar("T")


class Workers(ExitStack):
    """A pool of one of the three kinds, which is shut down when the `with` block ends."""

    def __init__(self, processes: int | None, cluster: str | None) -> None:
        super().__init__()
        self.processes = processes
        self.cluster = self.enter_context(closing(Cluster(cluster))) if cluster else None
        try:
            self.executor = self._new_executor()
        except BaseException:
            self.close()
            raise

    def count(self) -> int:
        """How many the user has asked for."""
        return self.cluster.threads() if self.cluster else self.processes or 1

    def meanwhile(self, work: Callable[[], object]) -> None:
        """Start something that a worker would have to do anyway."""
        self.executor.submit(work)

    def each(self, work: Callable[[int], T], numbers: list[int]) -> Generator[T, None, None]:
        """The results as they come. The first failure ends it."""
        pending = []
        try:
            for number in numbers:
                pending.append(self.executor.submit(_without_leaks, work, number))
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
            pool = ProcessPoolExecutor(self.processes, spawn, become_a_child, (logs.options,))
            return self.enter_context(pool)
        return self.enter_context(ThreadPoolExecutor(THREADS))


def _without_leaks(work: Callable[[int], T], number: int) -> T:
    """Run in the worker, so that neither its log nor its error can quote a record."""
    with logs.redacting():
        try:
            return work(number)
        except Exception as error:
            failure = detached(error)
    # Inside the `except` block, Python would attach the first error to it again.
    raise failure
