"""Accounting for every subject of a batch: for each outcome, a score or the reason for none."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from scoring.contract.frames import SCORES, Records, Results
from scoring.contract.model import Model, Scorer
from scoring.contract.version import Card
from scoring.db.sources.snapshot import Batch
from scoring.errors import NightroundsError, describe
from scoring.evaluation.gate import withheld
from scoring.logs import log_trace

# More failures than this in one batch are a fault of ours, and not of the records.
MAX_SET_ASIDE = 10
# What a row loses when its score is withheld.
_SCORE_COLUMNS = ("probability", "category", "category_label", "flags", "reasons")


def account_for_all(
    model: Model, scorer: Scorer, card: Card, batch: Batch
) -> tuple[Results, list[str]]:
    """A row for every subject and outcome, and the subjects on which the scorer failed."""
    subjects = batch.records[model.subjects.name][model.subject_key]
    failures: dict[str, str] = {}
    parts = _bisecting(scorer, batch.records, subjects, failures) if len(subjects) else []
    if len(subjects) > 1 and len(failures) == len(subjects):
        raise NightroundsError(failures[subjects[0]])

    results = Results.joined(parts)
    scores = pl.concat([results.scores, _set_aside_rows(model, batch, failures)], how="diagonal")
    results = replace(
        results,
        scores=_flag_incomplete(scores, batch),
        counts={**results.counts, "subjects set aside, as scoring them failed": len(failures)},
    )
    return _withhold(model, results, withheld(card)), list(failures)


def every_outcome(model: Model, subjects: pl.DataFrame) -> pl.DataFrame:
    """Each row once for each `outcome`."""
    return subjects.join(pl.DataFrame({"outcome": model.outcome_names}), how="cross")


def _bisecting(
    scorer: Scorer, records: Records, subjects: pl.Series, failures: dict[str, str]
) -> list[Results]:
    """Score the subjects. Where that fails, halve them until those at fault are alone.

    Each of those is added to `failures`, with its error.
    """
    try:
        results = scorer(records)
        if not results.scores["probability"].is_between(0, 1).all():
            raise NightroundsError("The model gave a number that is no probability.")
        return [results]
    except MemoryError:
        raise
    except Exception as error:
        if len(subjects) == 1:
            log_trace(error)
            failures[subjects[0]] = describe(error)
            if len(failures) > MAX_SET_ASIDE:
                raise
            return []
    middle = len(subjects) // 2
    parts = []
    for half in (subjects[:middle], subjects[middle:]):
        is_theirs = pl.col(subjects.name).is_in(half.implode())
        theirs = {name: rows.filter(is_theirs) for name, rows in records.items()}
        parts += _bisecting(scorer, theirs, half, failures)
    return parts


def _set_aside_rows(model: Model, batch: Batch, failures: Mapping[str, str]) -> pl.DataFrame:
    """For the subjects on which the scorer failed, and those whose own row could not be read."""
    readable = batch.records[model.subjects.name].select("patient_id", subject_id=model.subject_key)
    subject = pl.col("subject_id")
    failed = readable.filter(subject.is_in(list(failures))).with_columns(
        why=subject.replace_strict(failures, default=None)
    )
    unreadable = batch.set_aside.join(readable, on="subject_id", how="anti")
    set_aside = (
        pl.concat([failed, unreadable], how="diagonal_relaxed")
        .sort("patient_id", "why")
        .unique("subject_id", keep="first")
        .select("subject_id", "patient_id", reason="set aside: " + pl.col("why"))
    )
    return every_outcome(model, set_aside)


def _flag_incomplete(scores: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """Flag the scores that were made without some of their subject's records."""
    incomplete = pl.col("subject_id").is_in(batch.set_aside["subject_id"].implode())
    is_scored = pl.col("reason").is_null()
    flag = pl.lit("some records were set aside")
    flagged = pl.concat_str("flags", flag, separator="; ", ignore_nulls=True)
    return scores.with_columns(
        flags=pl.when(incomplete, is_scored).then(flagged).otherwise("flags")
    )


def _withhold(model: Model, results: Results, faults: Mapping[str, str]) -> Results:
    """For each outcome that failed its validation, give the fault in place of a score."""
    fault = pl.col("outcome").replace_strict(faults, default=None, return_dtype=pl.String)
    is_withheld = fault.is_not_null() & pl.col("probability").is_not_null()
    scores = results.scores.with_columns(
        pl.when(~is_withheld).then(pl.col(*_SCORE_COLUMNS)),
        reason=pl.when(is_withheld).then("the model is " + fault).otherwise("reason"),
    )
    hidden = {detail.table for detail in model.details if detail.explains in faults}
    details = {table: rows for table, rows in results.details.items() if table not in hidden}
    return replace(results, scores=scores.cast(SCORES), details=details)
