"""The parts of a model card that are the same for every model."""

from dataclasses import replace

import polars as pl

from scoring.contract.code_sets import CodeSets
from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.privacy import roughly
from scoring.contract.validation import Validation
from scoring.contract.version import Artifact, Card
from scoring.evaluation.gate import withheld
from scoring.evaluation.groups import age_band, validate
from scoring.jobs.training.rates import check_rates
from scoring.models.common.folds import FOLDS
from scoring.patient.ages import age_on
from scoring.patient.span import Span

_DISEASES = {
    "stroke": "ischemic stroke",
    "cerebrovascular": "cerebrovascular disease",
    "past_stroke": "a past stroke or TIA",
    "cvd": "cardiovascular disease",
}
_LIMITS = (
    "It has had no clinical validation, and is no approved medical device. It was tested only on "
    "patients of the same data, so check it again over time and at any other site."
)


def validations(tested: pl.DataFrame, patients: pl.DataFrame) -> dict[str, Validation]:
    """`tested` has patient_id, outcome, index_date, label, weight, probability and category."""
    people = patients.select("patient_id", "birth_date", "sex", "race", "clinic")
    known = tested.join(people, on="patient_id", how="left").with_columns(
        age=age_band(age_on("index_date"))
    )
    known = known.sort("outcome", "patient_id", "index_date", "probability")
    return {part["outcome"][0]: validate(part) for part in known.partition_by("outcome")}


def completed(model: Model, artifact: Artifact, records: Records, synthetic: bool) -> Artifact:
    """With its validation by group, its check of rates, and its description."""
    source = model.learns_from
    rows = records[source.name]
    span = Span.of(rows.select(pl.max_horizontal(source.due)).to_series())
    whose = "Synthetic patients, who are not real: " if synthetic else "From "
    # Exact counts, beside those of the aggregates, could give a small one away.
    lines, patients = (roughly(count) for count in (rows.height, rows["patient_id"].n_unique()))
    data = f"{whose}{lines} rows of {source.name} on {patients} patients, mostly from {span}."
    checks = check_rates(model, artifact, records)
    card = artifact.card.model_copy(update={"rate_checks": checks})
    about = description(model, card)
    about |= {
        "inputs": " ".join(filter(None, (about["inputs"], card.about.get("inputs")))),
        "training_data": " ".join([data, *card.remarks]),
        "validation": describe_validation(card),
        "limits": f"{about['limits']} {_LIMITS}",
    }
    validation = validations(artifact.tested, records["patients"]) if card.metrics else {}
    update = {"about": about, "validation": validation, "data_through": span.last}
    fitted_to = _not_for_testing(artifact, rows)
    return replace(artifact, card=card.model_copy(update=update), fitted_to=fitted_to)


def _not_for_testing(artifact: Artifact, rows: pl.DataFrame) -> frozenset[str]:
    """The training patients, and as large a share of those whom training left out.

    Training leaves out the lost, and some of the well. To test on them all would give the test
    another rate than the population has.
    """
    others = sorted(set(rows["patient_id"].unique()) - artifact.fitted_to - artifact.held_out)
    return artifact.fitted_to.union(set(others) - set(others[::FOLDS]))


def description(model: Model, card: Card) -> dict[str, str]:
    """A site can change the code sets, so the words for a disease come with its codes."""
    sets = card.options.code_sets
    blanks: dict[str, object] = {"years": card.options.horizon_years}
    for name in CodeSets.model_fields:
        codes = getattr(sets, name)
        icd9, icd10 = (" ".join(own) or "none" for own in (codes.icd9cm, codes.icd10cm))
        listed = f"ICD-9-CM {icd9}; ICD-10 {icd10}"
        if codes == getattr(CodeSets(), name):
            blanks[name] = f"{_DISEASES.get(name, name)} ({listed})"
        else:
            blanks[name] = f"the site's own {name} codes ({listed})"
    return {heading: text.format(**blanks) for heading, text in model.about.items()}


def describe_validation(card: Card, on_whom: str | None = None) -> str:
    on_whom = on_whom or "on patients whom nothing was fitted to"
    faults, parts = withheld(card), []
    for outcome, metrics in card.metrics.items():
        auroc = "{:.2f} (95% interval {:.2f} to {:.2f})".format(*metrics.auroc)
        ratio = "{:.2f} ({:.2f} to {:.2f})".format(*metrics.observed_over_expected)
        parts.append(f"{outcome}: AUROC {auroc}, observed over expected {ratio}, {on_whom}.")
        if check := card.rate_checks.get(outcome):
            parts.append(check.in_words(card.options.horizon_years))
        if outcome in faults:
            parts.append(f"It is not served, as it is {faults[outcome]}.")
    return " ".join(parts + [f"{outcome}: not trained." for outcome in card.untrained])
