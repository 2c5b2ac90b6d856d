"""Settings: the environment first, then the settings file."""

import os
import tomllib
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, cast
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)
from tzlocal import get_localzone_name

from scoring.contract.conditions import CONDITION_NAMES, ConditionRule
from scoring.contract.outcomes import CutPointSettings, Outcome
from scoring.contract.site import Schedule, SiteSource
from scoring.contract.site_outcomes import SiteOutcomes
from scoring.contract.tuva import FROM_TUVA
from scoring.contract.version import Method, TrainingOptions
from scoring.contract.vocabulary.code_sets import CodeSets
from scoring.errors import NightroundsError

SourceName = Literal[
    "patients",
    "coverage",
    "visits",
    "notes",
    "claims",
    "conditions",
    "medications",
    "observations",
    "drug_map",
    "observation_map",
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NIGHTROUNDS_", env_ignore_empty=True, frozen=True)

    database_url: SecretStr | None = None
    source_database_url: SecretStr | None = None
    home: Path = Field(default_factory=lambda: user_data_path("nightrounds"))
    batch_megabytes: float = Field(default=4, gt=0, le=1024)
    seed: int = Field(default=0, ge=0, lt=2**32)
    horizon_years: int = Field(default=3, ge=1, le=30)
    method: Method = "default"
    code_sets: CodeSets = CodeSets()
    cut_points: CutPointSettings = CutPointSettings()
    condition_rule: ConditionRule = ConditionRule()
    outcomes: SiteOutcomes = {}
    claims_lag_days: int | None = Field(default=None, ge=0, le=3650)
    lexicon: Path | None = None
    omop_schema: str | None = None
    tuva_schema: str | None = None
    sources: dict[SourceName, SiteSource] = {}
    time_zone: ZoneInfo | None = None
    schedule: Schedule = Schedule()
    history_days: int | None = Field(default=None, ge=0, le=36_500)
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @property
    def zone(self) -> ZoneInfo:
        return self.time_zone or ZoneInfo(get_localzone_name() or "UTC")

    def today(self) -> date:
        return datetime.now(self.time_zone).date()

    def own_source(self, source: str) -> SiteSource | None:
        """The table or query that the site has named for it."""
        named = self.sources.get(cast(SourceName, source))
        return named if named and named.in_place else None

    def reads_from_tuva(self, source: str) -> bool:
        return bool(self.tuva_schema) and source in FROM_TUVA

    def reads_in_place(self, source: str) -> bool:
        is_standard = self.reads_from_omop(source) or self.reads_from_tuva(source)
        return bool(self.own_source(source)) or is_standard

    def reads_from_omop(self, source: str) -> bool:
        """OMOP has no table for what a site's unmapped codes mean, so that stays ours."""
        elsewhere = self.own_source(source) or self.reads_from_tuva(source)
        return bool(self.omop_schema) and source != "observation_map" and not elsewhere

    def training_options(self) -> TrainingOptions:
        shared = set(TrainingOptions.model_fields) - {"lexicon"}
        given = {name: getattr(self, name) for name in shared}
        return TrainingOptions(**given, lexicon=self._lexicon())

    def _lexicon(self) -> str:
        try:
            return self.lexicon.expanduser().read_text("utf-8-sig") if self.lexicon else ""
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "It is not UTF-8"
            raise NightroundsError(f"The lexicon {self.lexicon} cannot be read. {cause}.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())


def settings_file() -> Path:
    return Path(os.environ.get("NIGHTROUNDS_CONFIG") or "nightrounds.toml").expanduser()


def _read_file() -> dict[str, Any]:
    path = settings_file()
    # Only a file that was asked for has to be there.
    if not os.environ.get("NIGHTROUNDS_CONFIG") and not path.exists():
        return {}
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        message = f"The settings file {path} cannot be read. {error.strerror}."
        raise NightroundsError(message) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise NightroundsError(f"{path} is not valid UTF-8 TOML: {error}") from None
    for name in ("home", "lexicon"):
        if isinstance(values.get(name), str):
            values[name] = path.absolute().parent / Path(values[name]).expanduser()
    return values


def load_settings(**options: object) -> Settings:
    """Read the settings. A command's options override them, unless they are None."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except SettingsError as error:
        raise NightroundsError(f"A setting cannot be read: {error}") from None
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a password.
        faults = (
            f"{'.'.join(map(str, fault['loc'])).removesuffix('.[key]')}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise _refusal(faults) from None


def check_outcome_settings(settings: Settings, outcomes: Iterable[Outcome]) -> None:
    """Refuse `outcomes`, `code_sets` and `cut_points` that clash with what the models declare."""
    declared = {outcome.name: outcome for outcome in outcomes}
    own = {name: outcome.named(name) for name, outcome in settings.outcomes.items()}
    faults = [
        *(
            f"outcomes.{name}: that outcome is built in. Choose another name, "
            f"or change its codes with code_sets.{name}"
            for name in own
            if name in declared
        ),
        *_faults_in_code_sets(settings, declared),
        *_faults_in_cut_points(settings, own | declared),
    ]
    if faults:
        raise _refusal(faults)


def _faults_in_code_sets(settings: Settings, declared: dict[str, Outcome]) -> Iterator[str]:
    known = sorted({*CodeSets.model_fields, *CONDITION_NAMES, *declared})
    for name in settings.code_sets.chosen():
        if name in settings.outcomes and name not in known:
            yield f"code_sets.{name}: give this outcome's codes in outcomes.{name} alone"
        elif name not in known:
            yield f"code_sets.{name}: there is no such code set. Choose from {', '.join(known)}"


def _faults_in_cut_points(settings: Settings, declared: dict[str, Outcome]) -> Iterator[str]:
    for name, cut_points in settings.cut_points:
        if name not in declared:
            known = ", ".join(sorted(declared))
            yield f"cut_points.{name}: there is no such outcome. Choose from {known}"
        elif not declared[name].accepts(cut_points):
            needed = len(declared[name].labels) - 1
            yield f"cut_points.{name}: give {needed} rising probabilities between 0 and 1"


def _refusal(faults: Iterable[str]) -> NightroundsError:
    return NightroundsError(
        f"Check the options, NIGHTROUNDS_ variables and {settings_file()}. {'; '.join(faults)}."
    )
