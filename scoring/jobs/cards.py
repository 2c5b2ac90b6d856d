"""The parts of a model card that are the same for every model."""

from dataclasses import replace

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.validation import Validation
from scoring.contract.version import Artifact, Card
from scoring.evaluation.gate import withheld
from scoring.evaluation.groups import age_band, validate
from scoring.models.ages import age_on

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
    """With its validation by group, and its description."""
    card, source = artifact.card, model.learns_from
    rows = records[source.name]
    first, last = rows.select(
        first=pl.min(source.due[0]), last=pl.max_horizontal(source.due).max()
    ).row(0)
    data = (
        f"{'Synthetic patients, who are not real: ' * synthetic}{rows.height:,} rows of "
        f"{source.name} on {rows['patient_id'].n_unique():,} patients, from {first} to {last}."
    )
    about = {
        name: text.format(years=card.options.horizon_years) for name, text in model.about.items()
    }
    about |= {
        "inputs": " ".join(filter(None, (about["inputs"], card.about.get("inputs")))),
        "training_data": " ".join([data, *card.remarks]),
        "validation": describe_validation(card),
        "limits": f"{about['limits']} {_LIMITS}",
    }
    validation = validations(artifact.tested, records["patients"]) if card.metrics else {}
    update = {"about": about, "validation": validation, "data_through": last}
    return replace(artifact, card=card.model_copy(update=update))


def describe_validation(card: Card) -> str:
    faults = withheld(card)
    parts = [
        "{}: AUROC {:.2f} (95% interval {:.2f} to {:.2f}), observed over expected {:.2f} "
        "({:.2f} to {:.2f}), on patients whom nothing was fitted to.".format(
            outcome, *metrics.auroc, *metrics.observed_over_expected
        )
        + (f" It is not served, as it is {faults[outcome]}." if outcome in faults else "")
        for outcome, metrics in card.metrics.items()
    ]
    return " ".join(parts + [f"{outcome}: not trained." for outcome in card.untrained])
