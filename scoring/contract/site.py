"""The settings that say where a site's records are, and when its jobs run."""

from datetime import UTC, datetime
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, Field, model_validator


class SiteSource(BaseModel, frozen=True, extra="forbid"):
    """A table, a view or a SELECT that stands in for one of our source tables."""

    table: str | None = None
    query: str | None = None
    # Our name to theirs. A column that is left out is found by its own name, if it is there.
    columns: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.table is None) == (self.query is None):
            raise ValueError("give either table or query")
        return self


def _cron(line: str) -> str:
    try:
        if len(line.split()) == 5 and next(CronSim(line, datetime.now(UTC)), None):
            return line
    except CronSimError:
        pass
    raise ValueError("give a cron line of five fields: minute, hour, day, month and weekday")


Cron = Annotated[str, AfterValidator(_cron)]


class Schedule(BaseModel, frozen=True, extra="forbid"):
    run: Cron = "0 2 * * *"
    # For a model that runs at another time than the rest.
    models: dict[str, Cron] = Field(default_factory=dict)
    evaluate: Cron | None = None
    train: Cron | None = None

    def of_model(self, name: str) -> str:
        return self.models.get(name, self.run)
