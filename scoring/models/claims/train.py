"""Training the claims model, and writing its card."""

import polars as pl
from safetensors.torch import save

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.evaluation.drift import distributions_of
from scoring.evaluation.metrics import measure
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.features.matrix import monitored
from scoring.models.claims.fitting import fit
from scoring.models.common.folds import TEST_FOLD, patients_by_use
from scoring.models.common.scores import tested_rows
from scoring.models.common.seeding import seeded

_TYPICAL_EXAMPLES = 20_000


def train(records: Records, options: TrainingOptions) -> Artifact:
    study = Study.of(records, options)
    enrolment = study.enrolment()
    look_back, tested = study.look_back_days(enrolment), pl.col("fold") == TEST_FOLD
    with seeded(options.seed) as random:
        examples = study.examples(enrolment, options.horizon_years, random)
        sample = study.sample(examples, look_back, random)
        predictor = fit(study, sample.where(~tested), study.design, look_back)
        test = sample.where(tested)
        probabilities = predictor(predictor.inputs(test.features))
        # Drawn by weight, since the sample holds far more strokes than the population does.
        weights = test.examples["weight"].to_numpy()
        typical = random.choice(len(weights), _TYPICAL_EXAMPLES, p=weights / weights.sum())
    state = predictor.state
    cuts = ", ".join(f"{cut:.2%}" for cut in state.cut_points)
    specific, sensitive = state.operating_points
    card = Card(
        options=options,
        metrics={"stroke": measure(test.examples, probabilities)},
        untrained={},
        remarks=[
            study.in_words(),
            f"Labels: inpatient diagnosis codes. Index dates: {enrolment}. Scores look back "
            f"{look_back:,} days, as far as training could.",
            *([f"The bulk of the patients were aged {state.ages}."] if state.ages else []),
            f"Categories 2 to 5 start at {cuts}. A cut at {specific:.2%} gives 80% specificity, "
            f"and one at {sensitive:.2%} gives 80% sensitivity.",
            f"The reasons explain {state.explainer.fidelity:.0%} of the variance in log odds.",
        ],
        spreads=distributions_of(
            monitored(test.features)[typical], {"stroke": probabilities[typical]}
        ),
        cut_points={"stroke": state.cut_points},
    )
    rows = tested_rows(test.examples, "stroke", "index_date", probabilities, state.cut_points)
    stored = state.model_dump(mode="json")
    return Artifact(
        card, stored, save(predictor.network.state_dict()), rows, *patients_by_use(sample.examples)
    )
