"""A version's mean risk beside a plain count of new diagnoses.

Validation cannot show a fault in the labels, since the test patients' labels share it. This
check uses no label. It scores patients as a run would, and counts diagnoses per person-year.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from scipy.special import expit, gammainc, logit, wrightomega

from scoring.contract.batches import batches_of
from scoring.contract.frames import SCORES, Records
from scoring.contract.model import Model, Scorer
from scoring.contract.sources import DRUG_MAP
from scoring.contract.version import Artifact, Card, Incidence, RateCheck
from scoring.evaluation.gate import fault_in_rate
from scoring.evaluation.logistic import Array, fit_logistic
from scoring.models.common.seeding import at_most

# Enough for a rare outcome's rate.
_COUNTED_PATIENTS = 100_000
# These give a rate to within a tenth.
_ENOUGH_CASES = 400
# Enough for a mean.
_SCORED_PATIENTS = 5000
_SUBJECTS_AT_ONCE = 5000
# Fewer may only mean that the site's records hardly hold diagnoses.
_CASES_TO_LOWER = 30
# One may be a slip.
_CASES_TO_RAISE = 2
# Diagnoses contradict a starter that gives so many less than this chance. It is lenient, since
# the level of another population is seldom right, and the move is shrunk.
_UNLIKELY = 0.1


def with_rates(model: Model, artifact: Artifact, records: Records) -> Card:
    """The card, with a check of each forecast that it scores.

    A starter that the site has no labels for is not withheld for failing the check. Its level is
    that of another population, and the count is the best that is known of this one. So it is moved.
    """
    card = artifact.card.model_copy(update={"rate_checks": {}}, deep=True)
    years = card.options.horizon_years
    for outcome, (incidence, risks) in _counts_and_risks(model, artifact, records).items():
        check = _check(incidence, risks)
        is_as_shipped = outcome in card.starters and outcome not in card.recalibration
        if is_as_shipped and (level := _better_level(check, years)):
            ones = np.ones(len(risks))
            rate = level * ones
            [shift] = fit_logistic(ones[:, None], rate, ones, penalty=0, offset=logit(risks))
            card.recalibration[outcome] = (1.0, float(shift))
            check = _check(incidence, expit(logit(risks) + shift))
        card.rate_checks[outcome] = check
    return card


def _better_level(check: RateCheck, years: int) -> float | None:
    """The mean risk that a starter should have here, if the count contradicts the one that it has.

    Between sites, the log of a rate has a standard deviation of about 1. So a few cases move the
    level part of the way, and many move it all the way.

    >>> counted = Incidence(cases=4, person_years=100)
    >>> level = _better_level(RateCheck(incidence=counted, mean_risk=0.01), years=1)
    >>> round(counted.risk(1), 3), round(level, 3)
    (0.039, 0.029)
    """
    counted = check.incidence
    expected = -np.log1p(-check.mean_risk) / years * counted.person_years
    if counted.cases > expected:
        chance = gammainc(counted.cases, expected)  # Of a Poisson count at least so high.
        contradicts = counted.cases >= _CASES_TO_RAISE and chance < _UNLIKELY
    else:
        contradicts = counted.cases >= _CASES_TO_LOWER and bool(fault_in_rate(check, years))
    if not contradicts:
        return None
    # The likeliest log ratio r solves cases - expected * exp(r) = r, and this is its root.
    likeliest_cases = wrightomega(np.log(expected) + counted.cases)
    return counted.risk(years, float(likeliest_cases))


def _check(incidence: Incidence, risks: Array) -> RateCheck:
    return RateCheck(incidence=incidence, mean_risk=float(f"{risks.mean():.4g}"))


def _counts_and_risks(
    model: Model, artifact: Artifact, records: Records
) -> dict[str, tuple[Incidence, Array]]:
    random = np.random.default_rng(artifact.card.options.seed)
    patients = model.record_days(records).select(pl.col("patient_id").unique().sort())
    counted = at_most(patients, _COUNTED_PATIENTS, random)
    if counted.height < patients.height:
        records = {name: _rows_of(counted, rows) for name, rows in records.items()}
    # A rate over all ages says little of a starter that scores only some.
    ages = {name: one.ages for name, one in artifact.card.starters.items() if one.ages}

    def count(batch: Records) -> dict[str, Incidence]:
        return model.incidence(batch, artifact.card.options, ages)

    incidence = count(records)
    if not incidence:
        return {}
    scored = at_most(counted, _SCORED_PATIENTS, random)["patient_id"]
    scores = score_in_memory(model, model.load(artifact), records, scored)
    later_batches = islice(
        batches_of(records, start=1), _COUNTED_PATIENTS // max(counted.height, 1)
    )
    incidence = _with_enough_cases(incidence, map(count, later_batches))
    risks = scores.sort("outcome", "subject_id").group_by("outcome", maintain_order=True)
    return {
        outcome: (incidence[outcome], rows["probability"].to_numpy())
        for (outcome,), rows in risks
        if incidence[outcome].person_years
    }


def _with_enough_cases(
    counts: dict[str, Incidence], more: Iterator[dict[str, Incidence]]
) -> dict[str, Incidence]:
    """Adds up the counts of a large site's batches, and reads no more of them than it needs."""
    while min(one.cases for one in counts.values()) < _ENOUGH_CASES and (found := next(more, None)):
        counts = {
            outcome: Incidence(
                cases=one.cases + found[outcome].cases,
                person_years=one.person_years + found[outcome].person_years,
            )
            for outcome, one in counts.items()
        }
    return counts


def score_in_memory(
    model: Model, scorer: Scorer, records: Records, subjects: pl.Series
) -> pl.DataFrame:
    """The scores of those subjects that get one. Nothing is stored."""
    parts = [SCORES.to_frame()]
    maps = {name: rows for name, rows in records.items() if name == DRUG_MAP.name}
    for chosen in subjects.sort().to_frame().iter_slices(_SUBJECTS_AT_ONCE):
        own = {
            read.source.name: records[read.source.name]
            .join(chosen, on=model.subject_key, how="semi")
            .select(read.columns)
            for read in model.inputs
        }
        parts.append(scorer(own | maps).scores)
    return pl.concat(parts).drop_nulls("probability")


def _rows_of(patients: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.join(patients, on="patient_id", how="semi") if "patient_id" in rows else rows
