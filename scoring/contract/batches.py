"""The records of a site that is too large to hold at once.

Its patients are dealt into batches at random, so each batch is like the whole site in small. Labels
and weights can be worked out within a batch, and the rows that come of that can be put together.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import polars as pl

from scoring.contract.frames import Records

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Batches(Mapping[str, pl.DataFrame]):
    """As `Records`, this is the first batch: a random sample. `batches_of` gives them all."""

    count: int
    # The rows of `patients` in every batch. Each has the number of its `batch`, and how many
    # `rows` the patient has in the sources that the model learns from.
    patients: pl.DataFrame
    read: Callable[[int], Records]
    numbers_read: set[int] = field(default_factory=set)
    _latest: dict[int, Records] = field(default_factory=dict)

    def batch(self, number: int) -> Records:
        """Only the first is kept, and only until another is read."""
        if number in self._latest:
            return self._latest[number]
        self._latest.clear()
        records = self.read(number)
        self.numbers_read.add(number)
        if number == 0:
            self._latest[number] = records
        return records

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self.batch(0)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.batch(0))

    def __len__(self) -> int:
        return len(self.batch(0))


def batches_of(records: Records, start: int = 0) -> Iterator[Records]:
    """Each is read when its turn comes. A small site is one batch.

    Go through them with `map`. A loop's variable would hold one while the next is read.
    """
    if isinstance(records, Batches):
        return map(records.batch, range(start, records.count))
    return iter([records][start:])


def until_enough(parts: Iterable[Part], size: Callable[[Part], int], enough: float) -> list[Part]:
    """What comes of one batch after another, until the sizes add up. The rest are never read.

    >>> until_enough(["ab", "cd", "ef"], len, enough=3)
    ['ab', 'cd']
    """
    taken = []
    for part in parts:
        taken.append(part)
        if sum(map(size, taken)) >= enough:
            break
    return taken


def count_batches(records: Records) -> int:
    return records.count if isinstance(records, Batches) else 1


def all_patients(records: Records) -> pl.DataFrame:
    return records.patients if isinstance(records, Batches) else records["patients"]


def each_changed(records: Records, change: Callable[[Records], Records]) -> Records:
    """With the same change to every batch."""
    if isinstance(records, Batches):
        return Batches(records.count, records.patients, lambda n: change(records.read(n)))
    return change(records)


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy to keep. Rows that are only chosen from a batch hold on to all of its text."""
    return pl.DataFrame.deserialize(rows.serialize())
