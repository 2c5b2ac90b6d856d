"""The parts of a model card that are the same for every model."""

from dataclasses import replace

import polars as pl

from scoring.contract.batches import Batches, all_patients
from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.privacy import roughly
from scoring.contract.validation import Validation
from scoring.contract.version import Artifact, Card
from scoring.contract.vocabulary.code_sets import WORDING, CodeSet, CodeSets
from scoring.evaluation.comparison import BASELINE
from scoring.evaluation.gate import withheld
from scoring.evaluation.groups import age_band
from scoring.evaluation.validation import validate
from scoring.jobs.training.rates import with_rates
from scoring.models.common.folds import FOLDS, lots
from scoring.models.common.scores import category_of
from scoring.patient.ages import age_on
from scoring.patient.span import Span

_LIMITS = (
    "It has had no clinical validation, and is no approved medical device. Its figures are only "
    "from patients of the same data, so check it again over time and at any other site."
)


def with_groups(tested: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    """With each patient's sex, age band, race and clinic, in an order that never varies."""
    people = patients.select("patient_id", "birth_date", "sex", "race", "clinic")
    known = tested.join(people, on="patient_id", how="left").with_columns(
        age=age_band(age_on("index_date"))
    )
    return known.sort("outcome", "patient_id", "index_date", "probability")


def validations(tested: pl.DataFrame, patients: pl.DataFrame, card: Card) -> dict[str, Validation]:
    """`tested` has patient_id, outcome, index_date, label, weight, probability and category."""
    parts = with_groups(tested, patients).group_by("outcome", maintain_order=True)
    return {outcome: validate(part, card.cut_points[outcome]) for (outcome,), part in parts}


def _out_of_fold(artifact: Artifact, patients: pl.DataFrame) -> dict[str, Validation]:
    found: dict[str, Validation] = {}
    for outcome, examples in artifact.out_of_fold.items():
        rows = examples.select(
            *("patient_id", "index_date", "label", "weight", "probability"),
            pl.selectors.starts_with(BASELINE, "onset"),
            outcome=pl.lit(outcome),
            category=category_of(pl.col("probability"), artifact.card.cut_points[outcome]),
        )
        found |= validations(rows, patients, artifact.card)
    return found


def completed(model: Model, artifact: Artifact, records: Records, synthetic: bool) -> Artifact:
    """With the codes that it used, its check of rates, its validation and its description."""
    model = model.for_options(artifact.card.options)
    rows = _rows_read(model, records)
    span = Span.of(model.record_days(records)["day"])
    sources = ", ".join(one.name for one in model.learns_from if records[one.name].height)
    card = with_rates(model, artifact, records).model_copy(
        update={
            "options": artifact.card.options.spelled_out(model.outcomes),
            "data_through": span.last,
        }
    )
    about = description(model, card)
    for heading in card.about.keys() & {"inputs", "outcome"}:
        about[heading] += f" {card.about[heading]}"
    about |= {name: text for name, text in card.about.items() if name.startswith("outcome ")}
    training_data = _describe_data(sources, rows, span, synthetic)
    starters = [card.about_starter(outcome) for outcome in card.starters]
    about["training_data"] = " ".join([*starters, training_data, *card.remarks])
    about["validation"] = describe_validation(card)
    about["limits"] += f" {_LIMITS}"
    patients = all_patients(records)
    card = card.model_copy(
        update={
            "about": about,
            "validation": validations(artifact.tested, patients, card) if card.metrics else {},
            "out_of_fold": _out_of_fold(artifact, patients),
        }
    )
    return replace(artifact, card=card, fitted_to=_not_for_testing(artifact, rows))


def _rows_read(model: Model, records: Records) -> pl.DataFrame:
    """Each `patient_id` whose records training read, with the number of their `rows`."""
    if isinstance(records, Batches):
        return records.patients.filter(pl.col("batch").is_in(records.numbers_read))
    return model.record_days(records).group_by("patient_id").len("rows")


def _describe_data(source: str, rows: pl.DataFrame, span: Span, synthetic: bool) -> str:
    whose = "Synthetic patients, who are not real:" if synthetic else "From"
    # Exact counts, beside those of the aggregates, could give a small one away.
    lines = roughly(int(rows["rows"].sum()))
    patients = roughly(rows.height)
    return f"{whose} {lines} rows of {source} on {patients} patients, mostly from {span}."


def _not_for_testing(artifact: Artifact, rows: pl.DataFrame) -> frozenset[str]:
    """The training patients, and as large a share of those whom training left out.

    Training leaves out the lost, and some of the well. To test on them all would give the test
    another rate than the population has.
    """
    if not artifact.fitted_to:
        return frozenset()
    is_used = rows["patient_id"].is_in([*artifact.fitted_to, *artifact.held_out])
    others = rows["patient_id"].filter(~is_used).sort()
    by_lot = others.gather(lots(others).arg_sort())
    return artifact.fitted_to.union(by_lot.slice(len(others) // FOLDS))


def description(model: Model, card: Card) -> dict[str, str]:
    """The model's `about`, with its blanks filled in for this version."""
    code_sets = dict(card.options.code_sets)
    blanks = {"years": str(card.options.horizon_years)}
    for name, built_in in CodeSets():
        blanks[name] = _describe_codes(name, WORDING.get(name, name), code_sets[name], built_in)
    for outcome in model.outcomes:
        used = card.options.codes_of(outcome)
        blanks[outcome.name] = _describe_codes(outcome.name, outcome.wording, used, outcome.codes)
    return {heading: text.format(**blanks) for heading, text in model.about.items()}


def _describe_codes(name: str, wording: str, used: CodeSet, default: CodeSet) -> str:
    """A site's own codes may mean another disease, so they do not get the usual wording."""
    disease = wording if used == default else f"the site's own {name} codes"
    icd9 = " ".join(used.icd9cm) or "none"
    icd10 = " ".join(used.icd10cm) or "none"
    return f"{disease} (ICD-9-CM {icd9}; ICD-10 {icd10})"


def describe_validation(card: Card, on_whom: str | None = None) -> str:
    on_whom = on_whom or "on patients whom nothing was fitted to"
    faults = withheld(card)
    parts = []
    for outcome in card.scored_outcomes:
        name = card.label_of(outcome)
        if metrics := card.metrics.get(outcome):
            auroc = "{:.2f} (95% interval {:.2f} to {:.2f})".format(*metrics.auroc)
            ratio = "{:.2f} ({:.2f} to {:.2f})".format(*metrics.observed_over_expected)
            parts.append(f"{name}: AUROC {auroc}, observed over expected {ratio}, {on_whom}.")
        else:
            parts.append(f"{name}: not tested at this site, which has too few outcomes.")
        if check := card.rate_checks.get(outcome):
            parts.append(check.in_words(card.options.horizon_years))
        if outcome in faults:
            parts.append(f"It is not served, as it is {faults[outcome]}.")
    return " ".join(parts + [f"{outcome}: not trained." for outcome in card.untrained])
