"""Files cut into portions of bounded size. A portion is decoded as one batch."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from scoring.intake.fhir.texts import Piece, pieces_of

BYTES_PER_PORTION = 6_000_000
# A portion that ends in a small file may be this many times as large. Files that use the same ids
# for different patients are found out only if they meet in one.
_SMALL_FILES = 3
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
        is_small = rough_size([path]) < _SMALL_FILES * BYTES_PER_PORTION
        room = BYTES_PER_PORTION * (_SMALL_FILES if is_small else 1)
        for piece in pieces_of(path):
            portion.pieces.append(piece)
            portion.size += piece.size
            if portion.size >= room:
                yield portion
                portion = Portion()
    yield portion
