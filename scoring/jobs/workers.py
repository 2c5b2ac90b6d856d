"""Who scores a run's batches: threads of this process, other processes, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from threading import Thread
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from scoring.errors import NightroundsError, TryAgain

# While one scores, the others read and write.
THREADS = 3
T = TypeVar("T")


class Workers(ExitStack):
    def __init__(self, processes: int | None, cluster: str | None) -> None:
        super().__init__()
        self.choice = processes, cluster
        self.executor = self.enter_context(_executor(*self.choice))

    def meanwhile(self, work: Callable[[], None]) -> None:
        """Start something that a worker would have to do anyway."""
        self.executor.submit(work)

    def each(self, work: Callable[[int], T], numbers: list[int]) -> Generator[T, None, None]:
        """The results as they come. The first failure ends it."""
        pending = []
        try:
            for number in numbers:
                pending.append(self.executor.submit(work, number))
            for future in as_completed(pending):
                yield future.result()
        except BrokenExecutor:
            # The next model gets new ones.
            self.executor = self.enter_context(_executor(*self.choice))
            raise TryAgain(
                "A worker died, perhaps for lack of memory. The next run carries on from here."
            ) from None
        finally:
            # Those under way finish, so that nothing is written after the run has ended.
            wait([future for future in pending if not future.cancel()])


@contextmanager
def _executor(processes: int | None, cluster: str | None) -> Iterator[Executor]:
    if cluster:
        with _cluster(cluster) as executor:
            yield executor
    elif processes and processes > 1:
        # Polars hangs after a fork.
        spawn = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(processes, spawn, _become_a_worker) as pool:
            yield pool
    else:
        with ThreadPoolExecutor(THREADS) as threads:
            yield threads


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


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme != "tls" and not _is_loopback(parts.hostname or ""):
        raise NightroundsError(
            "Dask has no authentication of its own, and workers are sent the database's URL. "
            "Use a cluster on 127.0.0.1, or a tls:// address."
        )
    try:
        from distributed import Client
    except ImportError:
        raise NightroundsError("--dask needs the dask extra: pip install '.[dask]'.") from None
    try:
        client = cast(Any, Client)(address, set_as_default=False, timeout=15)
    except (OSError, ValueError, TypeError):
        raise TryAgain(
            "The Dask scheduler did not answer. Check its address and TLS settings."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise TryAgain("The Dask cluster has no workers. Start some.") from None
        yield client.get_executor(pure=False)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
