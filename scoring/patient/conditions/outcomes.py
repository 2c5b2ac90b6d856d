"""What the conditions mean for an outcome: who gets no risk of its onset, and who had one."""

from collections.abc import Sequence

import polars as pl

from scoring.contract.conditions import (
    CEREBROVASCULAR,
    TIA,
    Condition,
    built_in_conditions,
    condition_with,
)
from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.patient.conditions.evidence import DRUG
from scoring.patient.conditions.status import DIAGNOSED, IN_WORDS, weighed_evidence

# Any cerebrovascular disease bars a risk of this outcome, and a TIA is flagged.
_STROKE = "stroke"
# Where fewer first codes than this are ever confirmed, the site records a disease once.
_CONFIRMED_SHARE = 0.25
# That is judged on this share of the first codes: the latest, as the earliest are old disease.
_LATEST_SHARE = 0.1
_FEWEST_JUDGED = 30
# A diagnosis that follows a drug or a note this soon is dated from it. The exams in between are no
# examples, so dating it later would lose onsets and lower every risk.
_SIGN_TO_DIAGNOSIS_DAYS = 730

_DAY, _KIND, _CONDITION = pl.col("day"), pl.col("kind"), pl.col("condition")
_KEY = ["patient_id", "outcome"]
_DIAGNOSED_ON = _DAY.filter(_KIND.is_in(DIAGNOSED)).min().alias("diagnosed_on")


def eligibility_of(
    records: Records, outcomes: Sequence[Outcome], options: TrainingOptions
) -> pl.DataFrame:
    """`patient_id` and `outcome`, with the reason why it is `barred`, or else a `caution` to flag.

    A patient whose record says nothing of an outcome has no row for it. `diagnosed_on` is as in
    `onsets_of`.
    """
    evidence = _evidence(records, outcomes, options)
    is_tia = _CONDITION.eq(TIA.name)
    reason = (
        pl.when(CEREBROVASCULAR.name == _CONDITION)
        .then(pl.format("earlier cerebrovascular disease ({})", _first_code_or(IN_WORDS)))
        .when("establishes")
        .then(pl.format("already diagnosed ({})", IN_WORDS))
        .otherwise(pl.format("already suspected ({})", IN_WORDS))
    )
    caution = (
        pl.when(is_tia & pl.col("counts"))
        .then(pl.lit("history of stroke or TIA"))
        .when("lapsed")
        .then(pl.format("unconfirmed {}", IN_WORDS))
        .when(_KIND == DRUG)
        .then(pl.format("{}, with no diagnosis", IN_WORDS))
    )
    worded = evidence.with_columns(
        barred=pl.when(pl.col("counts"), ~is_tia).then(reason), caution=caution
    )
    return worded.group_by(_KEY).agg(
        pl.col("barred", "caution").drop_nulls().first(), _DIAGNOSED_ON
    )


def _first_code_or(words: pl.Expr) -> pl.Expr:
    """One code of any kind bars a risk of stroke, so the code is all that there is to say."""
    first_code = pl.col("what").filter(_KIND == "code", "counts").first().over(*_KEY, _CONDITION)
    return first_code.fill_null(words)


def onsets_of(
    records: Records, outcomes: Sequence[Outcome], options: TrainingOptions
) -> pl.DataFrame:
    """`patient_id` and `outcome`, with three days for training, and whether it was `coded`.

    From `barred_from` on, the patient is no example. It is the day of the first sign that would
    have barred a score, so it never turns on what came later.

    The `onset` is the day of the first diagnosis or specific drug. A suspicion from a note or from
    other drugs is none, and nor is a lone code that lapsed. An onset never waits for its
    confirmation, which only those who stay on could get.

    `diagnosed_on` is the day of the first flag, code or entry, whatever became of it. So it can
    serve as a feature.
    """
    evidence = _evidence(records, outcomes, options).filter(TIA.name != _CONDITION)
    stood = pl.col("counts") | pl.col("lapsed") | pl.col("refuted")
    recorded_once = _CONDITION.is_in(_recorded_once(evidence, options.condition_rule.lapse_days))
    counts = pl.col("counts") | (pl.col("lapsed") & recorded_once)
    is_onset = counts & (pl.col("establishes") | (_KIND == "code"))
    is_coded = _KIND.is_in(["code", "problem_list"])
    onset, first_sign = pl.col("onset"), pl.col("barred_from")
    follows_soon = (onset - first_sign).dt.total_days() <= _SIGN_TO_DIAGNOSIS_DAYS
    return (
        evidence.filter(stood)
        .group_by(_KEY)
        .agg(
            _DIAGNOSED_ON,
            barred_from=_DAY.min(),
            onset=_DAY.filter(is_onset).min(),
            coded=is_coded.any(),
        )
        .with_columns(onset=pl.when(follows_soon).then(first_sign).otherwise(onset))
    )


def _recorded_once(evidence: pl.DataFrame, lapse_days: int) -> list[str]:
    """The conditions whose first code is seldom followed by any other diagnosis.

    There a code that was not repeated is as true as any, and leaving it out would lose most onsets.
    """
    confirms = _KIND.is_in(DIAGNOSED) & (_KIND != "code")
    could_lapse = (pl.col("last_contact") - _DAY).dt.total_days() >= lapse_days
    judged = (_LATEST_SHARE * pl.len()).clip(lower_bound=_FEWEST_JUDGED)
    is_late = (_DAY.rank("min", descending=True) <= judged).over(_CONDITION)
    shares = (
        evidence.with_columns(confirmed=confirms.any().over(_KEY))
        .filter(_KIND == "code", could_lapse)
        .filter(is_late)
        .group_by("condition")
        .agg(pl.col("confirmed").mean())
    )
    return shares.filter(pl.col("confirmed") < _CONFIRMED_SHARE)["condition"].to_list()


def _evidence(
    records: Records, outcomes: Sequence[Outcome], options: TrainingOptions
) -> pl.DataFrame:
    """The weighed evidence, with the `outcome` that each row bears on."""
    built_in = built_in_conditions(options.code_sets)
    bearing: list[tuple[str, Condition]] = []
    for outcome in outcomes:
        if outcome.name == _STROKE:
            bearing += [(_STROKE, built_in[one.name]) for one in (CEREBROVASCULAR, TIA)]
        else:
            own = condition_with(outcome.name, outcome.wording, options.codes_of(outcome))
            bearing.append((outcome.name, own))
    conditions = {condition.name: condition for _, condition in bearing}
    evidence = weighed_evidence(records, list(conditions.values()), options.condition_rule)
    pairs = pl.DataFrame(
        [(name, condition.name) for name, condition in bearing],
        schema=["outcome", "condition"],
        orient="row",
    )
    return evidence.join(pairs, on="condition", maintain_order="left")
