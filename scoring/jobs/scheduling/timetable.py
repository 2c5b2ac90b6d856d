"""The jobs that the settings schedule."""

from dataclasses import dataclass
from typing import Literal

from scoring.errors import NightroundsError
from scoring.models import MODELS
from scoring.settings import Settings


@dataclass(frozen=True)
class Job:
    kind: Literal["run", "evaluate", "train"]
    model: str
    cron: str


def jobs_of(settings: Settings) -> list[Job]:
    schedule = settings.schedule
    if unknown := set(schedule.models) - set(MODELS):
        raise NightroundsError(
            f"schedule.models has {min(unknown)}. Choose from {', '.join(MODELS)}."
        )
    jobs = [Job("run", name, schedule.of_model(name)) for name in MODELS]
    if schedule.evaluate:
        jobs += [Job("evaluate", name, schedule.evaluate) for name in MODELS]
    if schedule.train:
        jobs += [Job("train", name, schedule.train) for name in MODELS]
    return jobs
