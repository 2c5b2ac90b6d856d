"""Training the claims model: examples, features, networks, calibration and categories."""

import numpy as np
import polars as pl
import torch
from safetensors.torch import save
from scipy.sparse import csr_array

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import measure
from scoring.models.ages import AgeRange, age_on
from scoring.models.claims.cohort import Enrolment, stroke_examples
from scoring.models.claims.conversion import icd9_categories
from scoring.models.claims.features import as_matrix, claim_lines, concepts_of, features_of
from scoring.models.claims.learning import fit_member
from scoring.models.claims.network import Network, Sizes
from scoring.models.claims.scorer import State
from scoring.models.scores import Categories
from scoring.models.training import (
    TEST_FOLD,
    TRAINING_FOLDS,
    at_most,
    deal_folds,
    require_outcomes,
    seeded,
)

# Bounds memory. A class with more examples is sampled, and weighted back to its true rate.
MAX_PER_CLASS = {True: 30_000, False: 120_000}
# A rarer feature is noise, and its name in the version could point to a patient.
MIN_PATIENTS_PER_FEATURE = 11


def train(records: Records, options: TrainingOptions) -> Artifact:
    lines = claim_lines(records["claims"])
    if lines.is_empty():
        raise NotReady("Every claim is reversed, so there is nothing to learn from.")
    enrolment = Enrolment.of(lines, options.horizon_years)
    period = f"{enrolment.first} to {enrolment.last}"
    examples = stroke_examples(
        records["patients"], records["coverage"], lines, options.code_sets, options.horizon_years
    ).with_columns(age=age_on("index_date"))
    if AgeRange.of(examples["age"]):
        examples = examples.drop_nulls("age")
    else:
        examples = examples.with_columns(age=pl.lit(None, pl.Float64))
    try:
        require_outcomes(examples, f"a stroke within {options.horizon_years} years of a claim")
    except NotReady as error:
        raise NotReady(
            f"{error} Claims that ended from {period} were followed. "
            "Import more years, or try another --horizon-years."
        ) from None
    icd9 = icd9_categories()
    with seeded(options.seed) as random:
        examples = deal_folds(_sample(examples, random), ["label"], random)
        lines = lines.join(examples, on="patient_id", how="semi")
        concepts = concepts_of(lines.filter(pl.col("ended") <= enrolment.last), icd9)
        names, matrix = _feature_matrix(examples, lines, concepts)
        sizes = Sizes(features=min(Sizes().features, len(names)))
        network = Network(sizes)
        labels, weights, folds = (examples[name].to_numpy() for name in ("label", "weight", "fold"))
        seen, logits = folds != TEST_FOLD, np.zeros(examples.height)
        # Selection is repeated for each member, or it would flatter the fold that calibrates.
        for fold, member in zip(TRAINING_FOLDS, network.members, strict=True):
            unseen = folds == fold
            logits[unseen] = fit_member(member, matrix, labels, weights, seen & ~unseen, unseen)
    used = _drop_unused_columns(network)
    calibration = Calibration.fit(logits[seen], labels[seen], weights[seen])
    in_training = examples.filter(seen)
    state = State(
        sizes=sizes,
        features=[names[column] for column in used],
        systems=_common(concepts.join(in_training, on="patient_id", how="semi"), "system"),
        icd9=icd9,
        ages=AgeRange.of(in_training["age"]),
        calibration=calibration,
        categories=categories(calibration(logits[seen]), labels[seen], weights[seen]),
    )
    tested = network(torch.from_numpy(matrix[~seen][:, used].toarray())).numpy()
    cuts = ", ".join(f"{cut:.2%}" for cut in state.categories.cut_points)
    card = Card(
        options=options,
        metrics={"stroke": measure(examples.filter(~seen), calibration(tested))},
        untrained={},
        remarks=[
            f"Labels: inpatient diagnosis codes. Index dates: {period}, with claims back to "
            f"{lines['ended'].min()!s}.",
            f"Categories 2 to 5 start at {cuts}.",
        ],
    )
    return Artifact(card, state.model_dump(mode="json"), save(network.state_dict()))


def categories(probabilities: Array, labels: Array, weights: Array) -> Categories:
    """Cut at 80% specificity and 80% sensitivity, and split the risks above both 60:30:10."""

    def quantiles(among: Array, *shares: float) -> list[float]:
        found = np.quantile(
            probabilities[among], shares, weights=weights[among], method="inverted_cdf"
        )
        return list(map(float, found))

    low, high = sorted(quantiles(~labels, 0.8) + quantiles(labels, 0.2))
    return Categories(cut_points=(low, high, *quantiles(probabilities >= high, 0.6, 0.9)))


def _sample(examples: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    parts = []
    for label, limit in MAX_PER_CLASS.items():
        whole = examples.filter(label=label)
        part = at_most(whole, limit, random)
        parts.append(part.with_columns(pl.col("weight") * whole.height / part.height))
    return pl.concat(parts)


def _feature_matrix(
    examples: pl.DataFrame, lines: pl.DataFrame, concepts: pl.DataFrame
) -> tuple[list[str], csr_array]:
    features = features_of(examples, lines, concepts)
    owners = examples.select(pl.col("patient_id").rank("dense"), "fold").with_row_index("row")
    seen = features.join(owners.filter(pl.col("fold") != TEST_FOLD), on="row")
    names = _common(seen, "feature")
    return names, as_matrix(features, examples.height, names)


def _common(frame: pl.DataFrame, column: str) -> list[str]:
    counts = frame.group_by(column).agg(patients=pl.col("patient_id").n_unique())
    return counts.filter(pl.col("patients") >= MIN_PATIENTS_PER_FEATURE)[column].sort().to_list()


def _drop_unused_columns(network: Network) -> Array:
    """Renumber the members' columns within those that any of them selected, and give those."""
    used = torch.unique(torch.cat([member.columns for member in network.members]))
    for member in network.members:
        member.columns = torch.searchsorted(used, member.columns)
    return np.asarray(used)
