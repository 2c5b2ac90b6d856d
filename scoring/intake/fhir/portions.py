"""Files cut into portions of bounded size. A portion is decoded as one batch."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from scoring.intake.fhir.texts import texts_of

BYTES_PER_PORTION = 12_000_000
# Each resource takes about this much memory, however short its text.
_LEAST_BYTES = 500


class Portion(msgspec.Struct):
    # Each file's JSON texts, with the numbers of their first lines.
    files: list[tuple[Path, list[tuple[int, bytes]]]] = []
    size: int = 0


def portions_of(paths: list[Path], progress: Callable[[float], None]) -> Iterator[Portion]:
    portion = Portion()
    done, total = 0, sum(path.stat().st_size for path in paths) or 1
    for path in paths:
        progress(done / total)
        done += path.stat().st_size
        texts: list[tuple[int, bytes]] = []
        portion.files.append((path, texts))
        for numbered in texts_of(path):
            texts.append(numbered)
            portion.size += len(numbered[1]) + _LEAST_BYTES
            if portion.size >= BYTES_PER_PORTION:
                yield portion
                texts = []
                portion = Portion([(path, texts)])
    yield portion
