"""One job over several models, where a model that fails does not stop the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from scoring.contract.model import Model
from scoring.db.connection import safe_errors
from scoring.errors import NightroundsError, NotReady, describe
from scoring.models import MODELS

T = TypeVar("T")


@dataclass
class Summary(Generic[T]):
    done: list[T] = field(default_factory=list)
    # Both give the reason, by model.
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    @property
    def succeeded(self) -> bool:
        return bool(self.done) and not self.failed


def for_each_model(names: Sequence[str], job: Callable[[Model], T]) -> Summary[T]:
    """With no names, models that are not ready are skipped. A named one that is not, fails."""
    if unknown := [name for name in names if name not in MODELS]:
        raise NightroundsError(f"There is no model {unknown[0]}. Choose from {', '.join(MODELS)}.")
    summary = Summary[T]()
    for name in dict.fromkeys(names or MODELS):
        try:
            with safe_errors():
                summary.done.append(job(MODELS[name]))
        except NotReady as error:
            (summary.failed if names else summary.skipped)[name] = str(error)
        except Exception as error:
            summary.failed[name] = describe(error)
    return summary
