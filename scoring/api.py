"""The Python API: the commands' own jobs, which here return their results and print nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self, TypeVar

import polars as pl
from sqlalchemy import Connection

from scoring.contract.version import EvaluationOptions, Method
from scoring.db.migration import open_database
from scoring.db.registry import Version
from scoring.db.reporting import views
from scoring.db.results.runs import Run
from scoring.errors import NeedsConfirming, NightroundsError, NotReady, TryAgain, detached
from scoring.intake.tables.files import ImportOptions
from scoring.jobs.approval.compare import compare
from scoring.jobs.check import Finding, check
from scoring.jobs.configuration import load_settings
from scoring.jobs.each import Summary
from scoring.jobs.extract import Extraction, extract
from scoring.jobs.imports import Imported, import_files
from scoring.jobs.migrate import migrate
from scoring.jobs.nightly.run import RunOptions, run
from scoring.jobs.training import versions
from scoring.jobs.training.evaluate import Evaluation, evaluate
from scoring.jobs.training.train import train
from scoring.logs import redacting
from scoring.settings import Settings

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class Client:
    """One database. Each call has a connection of its own, so there is nothing to close.

    A call raises only `NightroundsError` or one of its kinds, whose text holds no patient data.
    """

    def __init__(self, url: str | None = None) -> None:
        self._url = url
        # A wrong URL should fail here, and not at some later call.
        with self._session(any_revision=True):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def read(self, view: str) -> pl.DataFrame:
        """A whole reporting view, such as "current_risk", with the columns that you may read."""
        with self._session() as (connection, _), connection.begin():
            return pl.concat(views.stream(connection, view))

    def migrate(self) -> None:
        """Bring the database to the current schema."""
        with self._session(any_revision=True) as (_, settings):
            migrate(settings)

    def import_files(
        self,
        *paths: PathLike | Iterable[PathLike],
        table: str | None = None,
        encoding: str | None = None,
        dates: Literal["dmy", "mdy"] | None = None,
        decimal: Literal["point", "comma"] | None = None,
    ) -> Imported:
        """Add or update source records from files or folders: all of them, or none."""
        files = [Path(path) for path in _flat(paths)]
        if not files:
            raise NightroundsError("Name at least one file or folder to import.")
        with self._session() as (connection, settings):
            options = ImportOptions(table, encoding, dates, decimal)
            return import_files(connection, settings, files, options)

    def check(self) -> list[Finding]:
        """What would stop or spoil training and scoring. A problem is returned, and not raised."""
        with self._session(any_revision=True) as (connection, settings):
            return check(connection, settings)

    def train(
        self,
        *models: str | Iterable[str],
        activate: bool = False,
        horizon_years: int | None = None,
        method: Method | None = None,
        seed: int | None = None,
    ) -> Summary[Version]:
        """Train these models, or all that the records allow."""
        options = {"horizon_years": horizon_years, "method": method, "seed": seed}
        with self._session(any_revision=False, **options) as (connection, settings):
            return _unless_failed(train(connection, settings, _flat(models), activate))

    def evaluate(self, *models_or_versions: str | Iterable[str]) -> Summary[Evaluation]:
        """Cross-validate a model, or test a stored version on this site's records."""
        names = _flat(models_or_versions)
        with self._session() as (connection, settings):
            return _unless_failed(evaluate(connection, settings, names, EvaluationOptions()))

    def compare(self, first: str, second: str) -> Evaluation:
        """Two versions on the same patients."""
        with self._session() as (connection, settings):
            return compare(connection, settings, first, second)

    def shadow(self, version: str, stop: bool = False) -> None:
        """Score with this version too, each night, into shadow_risk alone. Or stop that."""
        with self._session() as (connection, _):
            (versions.stop_shadow if stop else versions.shadow)(connection, version)

    def activate(self, version: str) -> Version:
        """Score with this version from the next run on."""
        with self._session() as (connection, _):
            return versions.activate(connection, version)

    def run(
        self,
        *models: str | Iterable[str],
        full: bool = False,
        accept_loss: bool = False,
        workers: int | None = None,
        dask: str | None = None,
    ) -> Summary[Run]:
        """Score what changed. If one model fails, the others finish before that is raised."""
        if workers and dask:
            raise NightroundsError("Give workers or dask, and not both.")
        options = RunOptions(full=full, accept_loss=accept_loss, workers=workers, dask=dask)
        with self._session() as (connection, settings):
            return _unless_failed(run(connection, settings, _flat(models), options))

    def extract(self, text: str) -> Extraction:
        """The mentions in one note. Nothing is stored."""
        with self._session() as (connection, settings):
            return extract(connection, settings, text)

    @contextmanager
    def _session(
        self, any_revision: bool = False, **options: object
    ) -> Iterator[tuple[Connection, Settings]]:
        try:
            settings = load_settings(database_url=self._url, **options)
            with redacting(), open_database(settings, any_revision) as connection:
                yield connection, settings
        except Exception as error:
            # A caller such as Airflow logs whatever is raised, with all its causes.
            raise detached(error) from None


def _flat(items: Iterable[PathLike | Iterable[PathLike]]) -> list[str]:
    """So that `run("exams", "claims")` and `run(["exams", "claims"])` are the same."""
    lists = ([item] if isinstance(item, str | os.PathLike) else item for item in items)
    return [os.fspath(one) for listed in lists for one in listed]


def _unless_failed(summary: Summary[T]) -> Summary[T]:
    """Raise where the command would exit with a failure, and as the same kind."""
    if not summary.exit_status:
        return summary
    reasons = summary.failed or summary.skipped
    message = " ".join(f"{name}: {reason}" for name, reason in reasons.items())
    kinds = {kind.exit_status: kind for kind in (NeedsConfirming, TryAgain)}
    usual = NightroundsError if summary.failed else NotReady
    raise kinds.get(summary.exit_status, usual)(message)
