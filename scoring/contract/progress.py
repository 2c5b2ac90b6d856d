"""How a job tells its caller what it is doing."""

from collections.abc import Callable

# Called with the step under way, and the share of it that is done, or None if that is unknown.
Progress = Callable[[str, float | None], None]


def silent(step: str, share: float | None) -> None:
    """For callers that show nothing."""
