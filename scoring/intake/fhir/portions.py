"""Files cut into portions of bounded size. A portion is decoded as one batch."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from scoring.intake.fhir.texts import Piece, pieces_of

BYTES_PER_PORTION = 6_000_000
# FHIR is about this many times as large when it is unzipped.
_UNZIPPED = 10


class Portion(msgspec.Struct):
    pieces: list[Piece] = []
    size: int = 0


def rough_size(paths: list[Path]) -> int:
    return sum(one.stat().st_size * (_UNZIPPED if one.suffix == ".gz" else 1) for one in paths)


def portions_of(paths: list[Path], progress: Callable[[float], None]) -> Iterator[Portion]:
    portion = Portion()
    done, total = 0, sum(path.stat().st_size for path in paths) or 1
    for path in paths:
        progress(done / total)
        done += path.stat().st_size
        for piece in pieces_of(path):
            portion.pieces.append(piece)
            portion.size += piece.size
            if portion.size >= BYTES_PER_PORTION:
                yield portion
                portion = Portion()
    yield portion
