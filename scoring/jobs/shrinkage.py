"""The guard against a source that was caught midway through a reload."""

from collections.abc import Mapping

from scoring.errors import NeedsConfirming

LARGEST_LOSS = 0.2
# So that a small source can lose a few rows without anyone being asked.
FREE_LOSS = 10


def is_large(lost: int, before: int) -> bool:
    return lost > max(LARGEST_LOSS * before, FREE_LOSS)


def guard(before: Mapping[str, int], now: Mapping[str, int]) -> None:
    for name, rows in now.items():
        if is_large(lost := before.get(name, 0) - rows, before.get(name, 0)):
            raise NeedsConfirming(
                f"{lost:,} of {before[name]:,} {name} have vanished, so the run stopped and "
                "withdrew nothing for it. If a reload is under way, run again when it ends. If "
                "they are meant to be gone, confirm with `nightrounds run --accept-loss`."
            )
