"""What the claims model adds to its card, in words."""

from scoring.contract.outcomes import Outcome
from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.features.risk_factors import READINGS
from scoring.models.claims.state import Learned, State


def about(study: Study, state: State) -> dict[str, str]:
    """Each of the site's own outcomes has a heading of its own too, for the report."""
    added = {f"outcome {one.name}": _definition(study, one) for one in study.outcomes[1:]}
    found = {**added, "inputs": _inputs(state)}
    if added:
        found["outcome"] = " ".join(added.values())
    return found


def _definition(study: Study, outcome: Outcome) -> str:
    given = study.options.outcomes[outcome.name].codes
    words = (
        f"{outcome.title}, the site's own outcome {outcome.name}: a first diagnosis "
        f"({_listed(given)}) within {study.options.horizon_years} years of the latest record."
    )
    if counterparts := _listed(outcome.codes - given):
        words += f" Their counterparts count too ({counterparts})."
    return words


def _listed(codes: CodeSet) -> str:
    systems = {"ICD-9-CM": codes.icd9cm, "ICD-10": codes.icd10cm}
    return "; ".join(f"{system} {' '.join(own)}" for system, own in systems.items() if own)


def _inputs(state: State) -> str:
    if not state.hyperparameters.whole_record:
        return "By the paper's method, this version reads outpatient claims alone."
    if not state.learned:
        return (
            "The starter reads age, sex, systolic pressure, smoking, antihypertensive drugs, "
            "diabetes, atrial fibrillation, and heart or artery disease. A score's flags say what "
            "it had to assume."
        )
    learned = {name for one in state.learned.values() for name in one.ranges}
    ignored = [reading.words for name, reading in READINGS.items() if name not in learned]
    if not ignored:
        return "It has learned every reading."
    return f"Too few patients had these readings, so they are ignored: {', '.join(ignored)}."


def remarks(study: Study, state: State) -> list[str]:
    if not state.learned:
        return []
    found = [
        study.in_words,
        f"Index dates: {Enrolment.spanning(study.timeline.training_years())}. "
        f"Scores look back {state.look_back_days:,} days, as far as training could.",
    ]
    for outcome in study.outcomes:
        if learned := state.learned.get(outcome.name):
            found.append(f"{outcome.title}: {_of_outcome(study, outcome, learned)}")
    return found


def _of_outcome(study: Study, outcome: Outcome, learned: Learned) -> str:
    words = "the labels are first diagnoses."
    if outcome.name == STROKE.name:
        listed = ", or new entries in conditions" * learned.hyperparameters.whole_record
        words = f"the labels are inpatient diagnosis codes{listed}."
    if years := study.washouts[outcome.name]:
        words += (
            f" Up to year {years} of a patient's observation those are mostly of old disease, "
            "so that time gives no index dates."
        )
    if learned.ages:
        words += f" The bulk of the patients were aged {learned.ages}."
    cuts = ", ".join(f"{cut:.2%}" for cut in learned.cut_points)
    specific, sensitive = learned.operating_points
    return (
        f"{words} Categories 2 to 5 start at {cuts}. A cut at {specific:.2%} gives 80% "
        f"specificity, and one at {sensitive:.2%} gives 80% sensitivity. "
        f"The reasons explain {learned.explainer.fidelity:.0%} of the variance in log odds."
    )
