"""A Dask cluster, with its failures put into words."""

from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from ipaddress import ip_address
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from scoring.errors import NightroundsError, TryAgain
from scoring.logs import remove_library_handlers

# Long enough for a worker to be restarted.
SECONDS_WITHOUT_WORKERS = 60
SECONDS_TO_ANSWER = 15
_NO_SCHEDULER = "The Dask scheduler did not answer. Check it, its address and the TLS settings."
T = TypeVar("T")


class Cluster:
    def __init__(self, address: str) -> None:
        _require_private(address)
        try:
            from distributed import Client
        except ImportError:
            raise NightroundsError("--dask needs the dask extra: pip install '.[dask]'.") from None
        remove_library_handlers()
        try:
            self.client = cast(Any, Client)(
                address, set_as_default=False, timeout=SECONDS_TO_ANSWER
            )
        except (OSError, ValueError, TypeError):
            raise TryAgain(_NO_SCHEDULER) from None

    def close(self) -> None:
        self.client.close()

    def executor(self) -> Executor:
        self.require_workers()
        return cast(Executor, self.client.get_executor(pure=False))

    def threads(self) -> int:
        try:
            return sum(self.client.nthreads().values())
        except OSError:
            raise TryAgain(_NO_SCHEDULER) from None

    def require_workers(self) -> None:
        if self.client.status != "running":
            raise TryAgain(_NO_SCHEDULER)
        try:
            self.client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            raise TryAgain("The Dask cluster has no workers. Start some, and run again.") from None
        except OSError:
            raise TryAgain(_NO_SCHEDULER) from None

    def result(self, future: Future[T]) -> T:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise BrokenExecutor from None
        except CancelledError:
            raise TryAgain(_NO_SCHEDULER) from None


def _require_private(address: str) -> None:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme != "tls" and not _is_loopback(parts.hostname or ""):
        raise NightroundsError(
            "Dask has no authentication of its own, and workers are sent the database's URL. "
            "Use a cluster on 127.0.0.1, or a tls:// address."
        )


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
