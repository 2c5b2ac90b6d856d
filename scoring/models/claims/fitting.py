"""Fitting on some examples: the networks, then calibration, categories and the explainer."""

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array

from scoring.contract.privacy import SMALLEST_CELL
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.claims.cohort.study import Sample, Study
from scoring.models.claims.config import Design
from scoring.models.claims.features.concepts import PAST_STROKE
from scoring.models.claims.features.icd_conversion import describe
from scoring.models.claims.features.matrix import feature_name
from scoring.models.claims.network.layers import Network
from scoring.models.claims.network.selection_and_sgd import fit_member
from scoring.models.claims.predictor import Explainer, Predictor, State, network_logits, transformed
from scoring.models.common.folds import TRAINING_FOLDS
from scoring.patient.ages import AgeRange

# A rarer feature is noise, and its name in the version could point to a patient.
MIN_PATIENTS_PER_FEATURE = SMALLEST_CELL
_OUTLYING_SHARE = 0.001
PAPERS_CUT_POINTS = (0.001, 0.004, 0.013, 0.039)
_EXPLAINED_EXAMPLES = 40_000


def fit(study: Study, sample: Sample, design: Design, look_back_days: int) -> Predictor:
    """The sample holds training patients alone, in the training folds."""
    examples = sample.examples
    names = common_features(sample)
    ages = AgeRange.of(examples)
    patients = examples["patient_id"].rank("dense").to_numpy()
    matrix = within_the_bulk(sample.features.select(names), names, patients, ages)
    a_year = feature_name("all", "claims", 365)
    most_claims = matrix[:, [names.index(a_year)]].max() if a_year in names else 0
    matrix = transformed(matrix, names, design)
    design = design.model_copy(update={"features": min(design.features, len(names))})
    network, folds = Network(design), examples["fold"].to_numpy()
    logits = np.full(examples.height, np.nan)
    # Selection is repeated for each member, or it would flatter the fold that calibrates.
    for fold, member in zip(TRAINING_FOLDS, network.members, strict=False):
        logits[folds == fold] = fit_member(member, matrix, examples, folds == fold, design)
    validated = ~np.isnan(logits)
    labels, weights = (examples[name].to_numpy()[validated] for name in ("label", "weight"))
    calibration = Calibration.fit(logits[validated], labels, weights)
    probabilities = calibration(logits[validated])

    used = _drop_unused_columns(network)
    names, explained = [names[column] for column in used], matrix[:, used]
    explained = explained[:: max(1, examples.height // _EXPLAINED_EXAMPLES)]
    served = calibration.slope * network_logits(network, explained)
    concepts = {
        name.partition("|")[0] for name in names if name.startswith(("diagnosis ", "drug "))
    }
    once = weights * examples["as_last"].to_numpy()[validated]
    # A handful of strokes may all have had a later claim.
    once = once if once[labels].any() else weights
    points = operating_points(probabilities, labels, once)
    cuts = study.options.cut_points.stroke
    state = State(
        design=design,
        maps=study.maps,
        look_back_days=look_back_days,
        features=names,
        words={concept: describe(concept) for concept in sorted(concepts)},
        families=_common_families(sample),
        ages=ages,
        most_claims_a_year=most_claims,
        logits=(np.nanmin(logits), np.nanmax(logits)),
        calibration=calibration,
        explainer=_explainer(explained, names, served),
        operating_points=points,
        cut_points=derive_cut_points(probabilities, once, points)
        if cuts == "site"
        else (PAPERS_CUT_POINTS if cuts == "paper" else cuts),
    )
    return Predictor(state, network)


def common_features(sample: Sample) -> list[str]:
    patients = sample.examples["patient_id"].rank("dense").to_numpy()
    owners = csr_array((np.ones(len(patients), np.float32), (patients, np.arange(len(patients)))))
    counts = ((owners @ sample.features.matrix) > 0).sum(0)
    return [
        name
        for name, count in zip(sample.features.names, counts, strict=True)
        if count >= MIN_PATIENTS_PER_FEATURE
    ]


def within_the_bulk(
    matrix: csr_array, names: list[str], patients: Array, ages: AgeRange | None
) -> csr_array:
    """Each feature with its highest values cut down, so that one mistyped cost sets no range."""
    columns = matrix.tocsc(copy=True)
    for at, name in enumerate(names):
        entries = slice(columns.indptr[at], columns.indptr[at + 1])
        values, owners = columns.data[entries], patients[columns.indices[entries]]
        if name == "age" and ages:
            values.clip(ages.youngest, ages.oldest, out=values)
        elif len(values):
            # Each patient's highest, since one slip is in all of their examples.
            highest = np.sort(np.maximum.reduceat(values, np.unique(owners, True)[1]))
            outliers = min(1 + int(_OUTLYING_SHARE * len(highest)), len(highest) - 1)
            values.clip(max=highest[-1 - outliers], out=values)
    return columns.tocsr()


def operating_points(probabilities: Array, labels: Array, weights: Array) -> tuple[float, float]:
    """The cuts for 80% specificity and for 80% sensitivity."""
    [specific] = _quantiles(probabilities[~labels], weights[~labels], 0.8)
    [sensitive] = _quantiles(probabilities[labels], weights[labels], 0.2)
    return specific, sensitive


def derive_cut_points(
    probabilities: Array, weights: Array, points: tuple[float, float]
) -> tuple[float, ...]:
    """The two operating points, and two more that split the risks above both 60:30:10."""
    low, high = sorted(points)
    above = probabilities >= high
    return low, high, *_quantiles(probabilities[above], weights[above], 0.6, 0.9)


def _quantiles(values: Array, weights: Array, *shares: float) -> list[float]:
    return list(map(float, np.quantile(values, shares, weights=weights, method="inverted_cdf")))


def _common_families(sample: Sample) -> list[str]:
    counts = sample.families.unique().group_by("family").len()
    return counts.filter(pl.col("len") >= MIN_PATIENTS_PER_FEATURE)["family"].sort().to_list()


def _drop_unused_columns(network: Network) -> Array:
    """Renumber the members' columns within those that any of them selected, and give those."""
    used = torch.unique(torch.cat([member.columns for member in network.members]))
    for member in network.members:
        member.columns = torch.searchsorted(used, member.columns)
    return np.asarray(used)


def _explainer(inputs: csr_array, names: list[str], logits: Array) -> Explainer:
    inputs, rows = inputs.astype(np.float64), inputs.shape[0]
    mean = inputs.mean(0)
    covariance = (inputs.T @ inputs).toarray() / rows - np.outer(mean, mean)
    # Enough shrinkage that features which move together share their effect, and do not cancel.
    ridge = np.diag(0.01 * covariance.diagonal() + 1e-9)
    effects = np.linalg.solve(covariance + ridge, inputs.T @ (logits - logits.mean()) / rows)
    coded = np.array([name.startswith(("diagnosis ", "drug ", PAST_STROKE)) for name in names])
    return Explainer(
        effects=effects.tolist(),
        typical=(mean * ~coded).tolist(),
        highest=inputs.max(0).toarray().ravel().tolist(),
        fidelity=1 - np.var(logits - inputs @ effects) / max(np.var(logits), 1e-12),
    )
