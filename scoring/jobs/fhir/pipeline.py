"""Several portions under way at once, with the result that one after another would give."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from queue import SimpleQueue

from scoring.intake.fhir.batches import Names
from scoring.intake.fhir.changes import Changes
from scoring.intake.fhir.ledger import PackedEntry
from scoring.intake.fhir.portions import Portion
from scoring.intake.fhir.readers import LocalReader, Reader
from scoring.intake.fhir.reading import Options
from scoring.jobs.fhir.worker import Worker

# Two read as fast as one connection can store.
_READERS = 2
# The others wait to be stored.
_UNDER_WAY = _READERS + 3
# A portion with a huge bundle is read alone and in this process, so that memory holds it once.
_HUGE = 40_000_000


@dataclass(frozen=True)
class _Task:
    decoded: Future[Names]
    stored: Future[None]


class Pipeline:
    """Portions are stored in their order. One that draws on another waits until that is stored.

    `fetch` is called from several threads, also while a portion is being stored.
    """

    def __init__(
        self,
        options: Options,
        fetch: Callable[[Names], list[PackedEntry]],
        store: Callable[[Changes], None],
    ) -> None:
        self._options = options
        self._fetch = fetch
        self._store = store
        self._idle = SimpleQueue[Reader]()
        self._under_way = deque[_Task]()
        # Each task has two steps.
        self._threads = ThreadPoolExecutor(2 * _UNDER_WAY)

    def run(self, portions: Iterable[Portion], in_workers: bool) -> None:
        with _hurrying(), ExitStack() as workers, self._threads:
            for _ in range(_READERS):
                if in_workers:
                    self._idle.put(workers.enter_context(closing(Worker(self._options))))
                else:
                    self._idle.put(LocalReader(self._options))
            for portion in portions:
                if portion.size > _HUGE:
                    self._read_alone(portion)
                    continue
                self._finish_all_but(_UNDER_WAY - 1)
                reader = self._idle.get()
                decoded = self._threads.submit(reader.decode, portion)
                stored = self._threads.submit(self._carry_on, reader, decoded, [*self._under_way])
                self._under_way.append(_Task(decoded, stored))
            self._finish_all_but(0)

    def _carry_on(self, reader: Reader, decoded: Future[Names], earlier: list[_Task]) -> None:
        try:
            names = decoded.result()
            for task in earlier:
                if not task.stored.done() and names.may_draw_on(task.decoded.result()):
                    task.stored.result()
            changes = reader.convert(self._fetch(names))
        finally:
            self._idle.put(reader)
        for task in earlier:
            task.stored.result()
        self._store(changes)

    def _read_alone(self, portion: Portion) -> None:
        self._finish_all_but(0)
        reader = LocalReader(self._options)
        self._store(reader.convert(self._fetch(reader.decode(portion))))

    def _finish_all_but(self, count: int) -> None:
        """In their order, so that the fault which is raised is the first."""
        while len(self._under_way) > count:
            self._under_way.popleft().stored.result()


@contextmanager
def _hurrying() -> Iterator[None]:
    """Python's settings for the length of an import.

    With the usual ones, the thread that feeds Postgres waits 5 ms for its turn at each step, and
    the collector walks each batch many times in search of cycles.
    """
    usual_interval, usual_thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(0.0002)
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        sys.setswitchinterval(usual_interval)
        gc.set_threshold(*usual_thresholds)
