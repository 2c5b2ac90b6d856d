"""One job over several models, where a model that fails does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from scoring.contract.model import Model
from scoring.db.connection import safe_errors
from scoring.errors import NightroundsError, NotReady, describe, exit_status_of
from scoring.logs import log_trace
from scoring.models import MODELS

T = TypeVar("T")


@dataclass
class Summary(Generic[T]):
    """What became of each model."""

    done: list[T] = field(default_factory=list)
    # In a night: the run of the patient record, which is no model.
    record: T | None = None
    # In a night: what became of each version on a silent trial. It bears on no exit status.
    shadows: "Summary[T] | None" = None
    # Both give the reason, by model.
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    # The exit status of each failure.
    statuses: set[int] = field(default_factory=set)

    def fail(self, name: str, error: Exception) -> None:
        log_trace(error)
        self.failed[name] = describe(error)
        self.statuses.add(exit_status_of(error))

    @property
    def did_something(self) -> bool:
        return bool(self.done or self.record)

    @property
    def succeeded(self) -> bool:
        return self.did_something and not self.failed

    @property
    def failure_status(self) -> int:
        """0 if nothing failed. A fault to mend comes before one that may pass."""
        return min(self.statuses, default=0)

    @property
    def exit_status(self) -> int:
        """It is a failure, too, if there was nothing to do."""
        if self.failure_status:
            return self.failure_status
        return 0 if self.did_something else 1


def for_each_model(
    names: Sequence[str], job: Callable[[Model], T], lenient: bool = False
) -> Summary[T]:
    """A model that is not ready is skipped. If it was named, it fails, unless `lenient`."""
    if unknown := [name for name in names if name not in MODELS]:
        raise NightroundsError(f"There is no model {unknown[0]}. Choose from {', '.join(MODELS)}.")
    summary = Summary[T]()
    for name in dict.fromkeys(names or MODELS):
        try:
            with safe_errors():
                summary.done.append(job(MODELS[name]))
        except Exception as error:
            if isinstance(error, NotReady) and (lenient or not names):
                summary.skipped[name] = str(error)
            else:
                summary.fail(name, error)
    return summary
