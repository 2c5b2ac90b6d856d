"""The settings that say where a site's records are, and when its jobs run."""

from datetime import UTC, datetime
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from scoring.contract.sources import Source


def _as_text(value: object) -> object:
    """So that true and 1 need no quotes in the settings."""
    return str(value).lower() if isinstance(value, int | float) else value


class SiteMapping(BaseModel, frozen=True, extra="forbid"):
    """A site's own names for a source's columns and values, in its tables and in its files."""

    # Our name to theirs. A column that is left out is found by its own name, if it is there.
    columns: dict[str, str] = Field(default_factory=dict)
    # For a column of ours, their value to ours. Case and spaces around a value do not count, an
    # empty text is a missing value, and a value that is left out is read as it is.
    values: dict[str, dict[str, Annotated[str, BeforeValidator(_as_text)]]] = Field(
        default_factory=dict
    )

    def fault_for(self, source: Source) -> str | None:
        if unknown := {*self.columns, *self.values} - set(source.names):
            return f"maps {min(unknown)}, which is none of {', '.join(source.names)}"
        ids = {"patient_id", source.key[0]}
        for name, replacements in self.values.items():
            if name in ids or source[name].kind == "prose":
                return f"maps the values of {name}, which are read as they are"
            if len({theirs.strip().lower() for theirs in replacements}) < len(replacements):
                return f"maps one value of {name} twice"
        return None


NO_MAPPING = SiteMapping()


class SiteSource(SiteMapping, frozen=True, extra="forbid"):
    """A table, a view or a SELECT that stands in for one of our source tables.

    With none of those, it is a mapping for the files that are imported.
    """

    table: str | None = None
    query: str | None = None

    @property
    def in_place(self) -> bool:
        return bool(self.table or self.query)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.table and self.query) or not (self.in_place or self.columns or self.values):
            raise ValueError("give either table or query, or else a mapping for files")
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
