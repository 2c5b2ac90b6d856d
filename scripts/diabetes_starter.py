"""Rebuild the diabetes starter, in scoring/models/exams/starters.

    PYTHONPATH=benchmarks python scripts/diabetes_starter.py DATA_FOLDER

The folder holds checkups and nhanes. Only checkups follows its people, and only NHANES has HbA1c,
waists, and many people with obesity. So the network is trained by distillation:

1. The usual exams model is trained on checkups. It is the teacher.
2. The teacher gives a three-year risk to everyone without diabetes in both sets.
3. The network is pre-trained on both sets, and then learns those risks from exams with inputs
   masked at random. So it learns what is to be expected when an input is missing.
"""

import numpy as np
import polars as pl
import torch
from exam_folds import records_of
from harness import data_folder
from safetensors.torch import save
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.contract.version import TrainingOptions
from scoring.models.common.folds import FOLDS
from scoring.models.common.optimization import gradient_step
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES
from scoring.models.exams.bins import Bins
from scoring.models.exams.cohort.exams import followed_exams
from scoring.models.exams.cohort.selection import Cohort
from scoring.models.exams.cohort.training_set import training_exams
from scoring.models.exams.config import METHODS, Hyperparameters
from scoring.models.exams.directions import signs_of
from scoring.models.exams.features import usable
from scoring.models.exams.fitting import fit
from scoring.models.exams.histories import Histories
from scoring.models.exams.linear.regression import fit_explainer
from scoring.models.exams.linear.terms import Scale, terms_of
from scoring.models.exams.network.layers import Network
from scoring.models.exams.network.pretraining import pretrain
from scoring.models.exams.predictor import Disease, Predictor, State
from scoring.models.exams.stacking import Blend
from scoring.models.exams.starters import Starters
from scoring.models.exams.starters.diabetes import STATE_FILE, WEIGHTS_FILE, YEARS
from scoring.patient.ages import AgeRange

# Creatinine and cholesterol are left out. In checkups their higher values go with less diabetes,
# which cannot be expected to hold among people who are ill.
TAUGHT = [
    *("age", "male", "systolic_bp", "diastolic_bp", "bmi", "triglycerides_mg_dl", "hdl_mg_dl"),
    *("glucose_mg_dl", "alt_u_l", "smoking", "family_history_diabetes"),
]
ATTRIBUTES = [*TAUGHT, "height_cm", "weight_kg", "waist_cm", "hba1c_pct", "random_glucose_mg_dl"]
GLYCEMIA = ("glucose_mg_dl", "random_glucose_mg_dl", "hba1c_pct")
# What goes missing together, and how often.
PANELS = {
    GLYCEMIA: 0.2,
    ("glucose_mg_dl", "random_glucose_mg_dl"): 0.1,
    ("hba1c_pct",): 0.4,
    ("triglycerides_mg_dl", "hdl_mg_dl", "alt_u_l"): 0.2,
    ("triglycerides_mg_dl",): 0.15,
    ("hdl_mg_dl",): 0.1,
    ("alt_u_l",): 0.3,
    ("systolic_bp", "diastolic_bp"): 0.15,
    ("diastolic_bp",): 0.1,
    ("bmi", "height_cm", "weight_kg"): 0.1,
    ("bmi", "height_cm"): 0.05,
    ("height_cm", "weight_kg"): 0.25,
    ("waist_cm",): 0.5,
    ("smoking",): 0.3,
    ("male",): 0.05,
}
DESIGN = Hyperparameters(hidden=24, dropout=0)
NHANES_SHARE = 0.3
EXAMPLES = 200_000
STEPS = 3000
BATCH = 192
LEARNING_RATE = 5e-3
# How much a step against a known direction costs, beside the error.
CONTRARY_COST = 1.0
_FREE = ~pl.col("diabetes_now").fill_null(False)


def build(checkups, nhanes):
    """From the two sets' records."""
    with seeded(0) as random:
        followed = _exams_of(checkups, random)
        surveyed = _exams_of(nhanes, random)
        teacher = _teacher(followed)
        followed = usable(followed.filter("typical"), ATTRIBUTES)
        # The survey has an LDL only for those who had fasted.
        fasted = pl.col("ldl_mg_dl").is_not_null()
        surveyed = surveyed.with_columns(
            glucose_mg_dl=pl.when(fasted).then("glucose_mg_dl"),
            random_glucose_mg_dl=pl.when(~fasted).then("glucose_mg_dl"),
        )
        surveyed = usable(surveyed, ATTRIBUTES)
        first = _taught(teacher, followed.filter(_FREE))
        second = _taught_from_any_test(teacher, surveyed.filter(_FREE))
        examples = pl.concat(
            [
                _drawn(first, round(EXAMPLES * (1 - NHANES_SHARE)), random),
                _drawn(second, round(EXAMPLES * NHANES_SHARE), random),
            ]
        )
        return _student(pl.concat([followed, surveyed]), _with_gaps(examples, random))


def _exams_of(records, random):
    followed = followed_exams(records, TrainingOptions(horizon_years=YEARS))
    return training_exams(followed, records, Starters(YEARS), random)


def _teacher(exams):
    # No fold is kept back: benchmarks/exam_starters.py tests on whole clinics that it leaves out.
    exams = usable(exams, TAUGHT).with_columns(fold=1 + pl.col("patient_id").rle_id() % (FOLDS - 1))
    return fit(
        Cohort(exams, TAUGHT, [], ["diabetes"], {}, Starters(YEARS)), METHODS["default"]
    ).predictor


def _risks(teacher, exams):
    return expit(teacher(Histories.alone(exams))["diabetes"].logits)


def _taught(teacher, exams):
    return exams.with_columns(risk=_risks(teacher, exams))


def _taught_from_any_test(teacher, exams):
    """The teacher knows fasting glucose alone. So a test counts as the one at the same centile.

    A person's risk is the mean of those that their tests give. That the tests foretell diabetes
    equally well is assumed here, and is not learned.
    """
    exams = exams.filter(pl.any_horizontal(pl.col(GLYCEMIA).is_not_null()))
    fasting = exams["glucose_mg_dl"].drop_nulls().to_numpy()
    risks = []
    for test in GLYCEMIA:
        centiles = (exams[test].rank() / exams[test].count()).fill_null(0).to_numpy()
        as_fasting = exams.with_columns(glucose_mg_dl=np.quantile(fasting, centiles))
        risks.append(np.where(exams[test].is_null(), np.nan, _risks(teacher, as_fasting)))
    return exams.with_columns(risk=np.nanmean(risks, axis=0))


def _drawn(exams, count, random):
    return exams[random.integers(exams.height, size=count)]


def _with_gaps(exams, random):
    for panel, chance in PANELS.items():
        is_kept = pl.lit(pl.Series(random.random(exams.height) > chance))
        exams = exams.with_columns(pl.when(is_kept).then(pl.col(panel)))
    return exams


def _student(everyone, examples):
    bins = Bins.fit(everyone.filter(_FREE), ATTRIBUTES)
    network = Network(len(ATTRIBUTES), ["diabetes"], DESIGN)
    diagnoses = everyone.select(f"{disease}_now" for disease in DISEASES).cast(pl.Float32)
    diagnoses = torch.tensor(diagnoses.to_numpy())
    pretrain(network.encoder, bins.positions(everyone), diagnoses, DESIGN.restored_share, 500)

    histories = Histories.alone(examples)
    positions = bins.positions(examples)
    _distil(network, positions, histories.findings(), torch.tensor(examples["risk"].to_numpy()))

    diseases = {"diabetes": _with_reasons(network, bins, examples)}
    return Predictor(
        State(design=DESIGN, bins=bins, ages=AgeRange.of(everyone), diseases=diseases), network
    )


def _with_reasons(network, bins, examples):
    # Against exams of unknown sex, both sexes could seem to raise the risk.
    histories = Histories.alone(examples.drop_nulls("male").gather_every(10))
    positions = bins.positions(histories.exams)
    logits = network.logits("diabetes", network.states(positions, histories)).double().numpy()
    scale = Scale.fit(positions)
    terms = terms_of(scale(positions), histories)
    explainer, fidelity = fit_explainer(terms, histories.is_later, logits, signs_of(ATTRIBUTES))
    return Disease(
        scale=scale,
        linear=explainer,
        blend=Blend(network=1),
        explainer=explainer,
        fidelity=fidelity,
    )


def _distil(network, positions, findings, risks):
    """Each batch ends with some of its exams again, with one value moved towards more risk."""
    optimizer = torch.optim.AdamW(network.parameters(), lr=LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS)
    moves = torch.diag(torch.tensor(signs_of(ATTRIBUTES), dtype=torch.float32))
    again = BATCH // 3
    network.train()
    for _ in range(STEPS):
        rows = torch.randint(len(positions), (BATCH,))
        moved = positions[rows[:again]] + moves[torch.randint(len(moves), (again,))]
        encoded = network.encoder(torch.cat([positions[rows], moved])).flatten(1)
        states = torch.cat([encoded, encoded, findings[torch.cat([rows, rows[:again]])]], 1)
        logits = torch.stack([member(states)[1] for member in network.members("diabetes")]).mean(0)
        error = binary_cross_entropy_with_logits(logits[:BATCH], risks[rows].float())
        contrary = (logits[:again] - logits[BATCH:]).relu().mean()
        gradient_step(optimizer, error + CONTRARY_COST * contrary)
        schedule.step()
    network.eval()


def write(starter):
    STATE_FILE.write_text(starter.state.model_dump_json() + "\n")
    WEIGHTS_FILE.write_bytes(save(starter.network.state_dict()))


if __name__ == "__main__":
    data = data_folder(__doc__)
    write(build(records_of(data / "checkups"), records_of(data / "nhanes")))
