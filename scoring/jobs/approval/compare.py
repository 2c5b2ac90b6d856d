"""`models compare`: two versions on the same patients."""

from functools import partial

import polars as pl
from sqlalchemy import Connection

from scoring.contract.batches import batches_of
from scoring.contract.evidence import Row, Table
from scoring.contract.frames import Records
from scoring.contract.model import Scorer
from scoring.contract.outcomes import Outcome
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.progress import Progress, silent
from scoring.contract.validation import Comparison, Points
from scoring.db.demo import is_demo
from scoring.db.results import history
from scoring.errors import NightroundsError, NotReady
from scoring.evaluation import comparison, decisions
from scoring.evaluation.gate import withheld
from scoring.evaluation.groups import DIMENSIONS, groups_of
from scoring.evaluation.metrics import patient_counts, tally
from scoring.jobs.approval.replay import KEY, Past, Replay, Stored
from scoring.jobs.scorers import tonights_scorer
from scoring.jobs.training.cards import with_groups
from scoring.jobs.training.evaluate import Evaluation
from scoring.jobs.training.rates import score_in_memory
from scoring.jobs.training.records import read_training_records
from scoring.settings import Settings


def compare(
    connection: Connection,
    settings: Settings,
    first_name: str,
    second_name: str,
    progress: Progress = silent,
) -> Evaluation:
    """The figures are stored too, for the report."""
    first = Stored.open(connection, first_name)
    second = Stored.open(connection, second_name)
    outcomes = _shared_outcomes(first, second)
    records = read_training_records(connection, settings, first.model)
    progress(f"Comparing {first.name} and {second.name}", None)
    scorers = [
        tonights_scorer(connection, settings, one.model, one.artifact) for one in (first, second)
    ]
    notes = [first.caveat(), second.caveat()]
    replay = Replay([first, second])

    def moves_in(batch: Records) -> pl.DataFrame:
        if not replay.has_enough:
            replay.add(batch, partial(_paired, scorers))
        old, new = map(partial(_categories_today, batch), (first, second), scorers)
        both = old.join(new, on=["patient_id", "outcome"], how="full", coalesce=True)
        return both.group_by("outcome", "category", "category_right").len()

    today = pl.concat(map(moves_in, batches_of(records)))
    try:
        paired = replay.known()
    except NotReady as error:
        # The change in today's categories is still worth knowing.
        paired = None
        notes.append(str(error))
    found = {
        outcome.name: _compare_outcome(outcome, paired, today, first.name, second.name)
        for outcome in outcomes
    }
    with connection.begin():
        history.store_comparison(connection, first.name, second.name, settings.today(), found)
        synthetic = is_demo(connection)
    note = " ".join(filter(None, notes))
    tables = [
        table
        for outcome in outcomes
        for table in _tables(outcome, found[outcome.name], first.name, second.name, note)
    ]
    return Evaluation(first.model.name, synthetic, tables)


def _shared_outcomes(first: Stored, second: Stored) -> list[Outcome]:
    """Only scores of the same thing can be compared."""
    both = f"{first.name} and {second.name}"
    if first.model.name != second.model.name:
        raise NightroundsError(f"{both} are of different models, and score different outcomes.")
    ours, theirs = first.card.options, second.card.options
    shared = [one for one in first.model.outcomes if one.name in second.model.outcome_names]
    if any(one.forecast for one in shared) and ours.horizon_years != theirs.horizon_years:
        raise NightroundsError(
            f"{both} look {ours.horizon_years} and {theirs.horizon_years} years ahead, so their "
            "risks are of different things. Use `nightrounds evaluate VERSION` on each."
        )
    scored = {*first.card.scored_outcomes, *second.card.scored_outcomes}
    return [outcome for outcome in shared if outcome.name in scored]


def _paired(scorers: list[Scorer], past: Past) -> pl.DataFrame:
    """The scores that both gave, as `first` and `second`, with the first version's outcomes."""
    first, second = (past.scores(scorer) for scorer in scorers)
    both = first.join(second.select(*KEY, second="probability"), on=KEY)
    known = with_groups(past.with_outcomes(both), past.records["patients"])
    return known.with_columns(first="probability", all=pl.lit("all"))


def _categories_today(records: Records, version: Stored, scorer: Scorer) -> pl.DataFrame:
    """As a run would give them. A patient with several scored records has the highest."""
    model = version.model
    subjects = records[model.subjects.name][model.subject_key]
    scores = score_in_memory(model, scorer, records, subjects)
    served = scores.remove(pl.col("outcome").is_in(list(withheld(version.card))))
    return served.group_by("patient_id", "outcome").agg(pl.col("category").max())


def _compare_outcome(
    outcome: Outcome, paired: pl.DataFrame | None, today: pl.DataFrame, first: str, second: str
) -> Comparison:
    moves = (
        today.filter(outcome=outcome.name)
        .group_by("category", "category_right")
        .agg(pl.col("len").sum())
    )
    categories = moves.sort("category", "category_right", nulls_last=True).rows()
    own = None if paired is None else paired.filter(outcome=outcome.name)
    if own is None or own.is_empty():
        verdict = f"No outcome is known for a patient whom both {first} and {second} score."
        return Comparison(verdict=verdict, groups=[], categories=categories)
    groups = [
        comparison.compare_group(part, dimension, name)
        for dimension in DIMENSIONS
        if dimension != "category"
        for name, part in groups_of(own, dimension).items()
    ]
    return Comparison(
        verdict=comparison.verdict(groups[0], first, second),
        groups=groups,
        net_benefit=_net_benefits(own),
        categories=categories,
    )


def _net_benefits(paired: pl.DataFrame) -> tuple[Points, Points]:
    if min(patient_counts(paired)) < SMALLEST_CELL:
        return [], []
    first, second = (tally(paired, paired[name].to_numpy()) for name in ("first", "second"))
    thresholds = decisions.curve_thresholds(first, *patient_counts(paired))
    return (
        decisions.net_benefit_curve(first, thresholds),
        decisions.net_benefit_curve(second, thresholds),
    )


def _tables(outcome: Outcome, found: Comparison, first: str, second: str, note: str) -> list[Table]:
    labels: dict[int | None, str] = dict(enumerate(outcome.labels, start=1))
    moves: list[Row] = [
        {"from": labels.get(old, "no score"), "to": labels.get(new, "no score"), "patients": count}
        for old, new, count in found.categories
        if old != new
    ]
    reading = (
        f"Each pair is {first}, then {second}, and each difference is the second less the first."
    )
    return [
        Table(
            f"{outcome.name}, on the same patients",
            comparison.rows_of(found.groups),
            " ".join(filter(None, [reading if found.groups else "", note, found.verdict])),
        ),
        Table(
            f"{outcome.name}, today's categories",
            moves,
            f"With {second}, {found.moved:,} of {found.today:,} patients would change category.",
        ),
    ]
