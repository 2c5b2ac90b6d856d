"""The risk of stroke, at each patient's latest record."""

import numpy as np
import pandas as pd
from readings import FLAGS, exams_of
from record import age_on, is_admitted, is_in
from scipy.sparse import csr_array

from scoring.contract.conditions import built_in_conditions
from scoring.models.claims.features.definitions import CONCEPT_WINDOWS, UTILIZATION_WINDOWS
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.patient.measurements.columns import HABITS

OLDEST_READING_DAYS = 1826


def score_claims(scorer, record):
    predictor = scorer.predictors["stroke"]
    features, people = predictor.state.features, record.people
    exams = exams_of(record)
    height_m = exams.groupby("row")["height_cm"].ffill() / 100
    exams["bmi"] = exams["bmi"].fillna(exams["weight_kg"] / height_m**2)
    smokes = exams["smoking"] == HABITS["smoking"].index("current")
    exams["smoking"] = (1 + smokes).where(exams["smoking"].notna())

    measured = exams.dropna(subset=scorer.measurements, how="all")
    dated = [(record.claims, "ended"), (record.conditions, "day"), (record.medications, "day")]
    last_days = (rows.groupby("row")[day].max() for rows, day in [*dated, (measured, "day")])
    index = pd.concat(last_days).groupby("row").max().reindex(people.index)
    ages = age_on(index, people, people.index)

    def days_ago(rows, day):
        return (index.to_numpy()[rows["row"]] - day).dt.days

    place = {str(feature): at for at, feature in enumerate(features)}
    matrix = np.zeros((len(people), len(place)), np.float32)
    columns = [
        ("age", ages),
        ("sex", people["sex"].map({"male": 1, "female": 0}).fillna(0.5)),
        *_utilization(record.claims.assign(days=days_ago(record.claims, record.claims["ended"]))),
        *_concepts(record, scorer.state.maps, days_ago),
        *_readings(exams.assign(days=days_ago(exams, exams["day"]))),
    ]
    for name, values in columns:
        if name in place:
            at = values.index, place[name]
            matrix[at] = np.maximum(matrix[at], values.fillna(0))

    had_one = record.coded(
        built_in_conditions(scorer.card.options.code_sets)["cerebrovascular"].codes
    )
    stated = record.statements[record.statements["value"] == "stroke"]
    is_barred = people.index.isin([*had_one["row"], *stated["row"]])
    scored = (is_admitted(ages, predictor.state.ages) & ~is_barred).to_numpy()
    probability = predictor(FeatureMatrix(features, csr_array(matrix[scored])))
    rows = people[["patient_id"]].assign(index_date=index, outcome="stroke")
    return rows[scored].assign(probability=probability)


def _utilization(claims):
    bills = claims.groupby(["row", "claim", "setting"], as_index=False).agg(
        days=("days", "min"), cost=("cost", "sum")
    )
    bills["log"] = np.log1p(100 * bills["cost"].where(bills["cost"] > 0.001))
    for window in UTILIZATION_WINDOWS:
        within = bills[bills["days"] < window]
        for setting, part in (("all", within), *within.groupby("setting")):
            groups = part.groupby("row")
            statistics = {
                "claims": groups.size(),
                "cost": groups["cost"].sum(),
                "mean cost": groups["cost"].mean(),
                "spread of cost": groups["cost"].std().round(2),
                "typical cost": np.expm1(groups["log"].mean()) / 100,
            }
            for name, values in statistics.items():
                yield f"{setting}|{name}|{window}", values


def _concepts(record, maps, days_ago):
    diagnoses, drugs = record.diagnoses, record.drugs
    # An order counts until its end.
    last_days = drugs["until"].fillna(drugs["ended"])
    kinds = {
        "diagnoses": diagnoses.assign(days=days_ago(diagnoses, diagnoses["ended"])),
        "drugs": drugs.assign(days=days_ago(drugs, last_days)),
    }
    for kind, rows in kinds.items():
        terms = rows["term"].cat.categories
        concepts = [_concepts_of(t, maps) if kind == "diagnoses" else f"drug {t}" for t in terms]
        lookup = pd.Series(concepts, name="concept").explode().astype("category")
        uses = rows[["row", "claim", "days"]].assign(term=rows["term"].cat.codes)
        uses = uses.join(lookup, on="term")
        for name, theirs in uses.groupby("concept")["row"]:
            yield f"{name}|ever", pd.Series(1, theirs.unique())
        for window in CONCEPT_WINDOWS:
            once = uses[uses["days"] < window].drop_duplicates(["row", "claim", "concept"])
            counts = once.groupby(["concept", "row"]).size()
            yield f"all|{kind}|{window}", counts.groupby("row").size()
            for name, values in counts.groupby("concept"):
                yield f"{name}|claims|{window}", values.droplevel(0)


def _concepts_of(term, maps):
    """The known risk factors that a diagnosis shows, or else its ICD-10 category."""
    system, code = term.split()
    category = code[:3] if system == "icd10cm" else maps.icd9.get(code) or maps.icd9[code[:3]]
    known = [f"condition {name}" for name, codes in maps.conditions.items() if is_in(term, codes)]
    return known or [f"diagnosis {category}"]


def _readings(exams):
    exams = exams[exams["days"] >= 0]
    for flag in FLAGS:
        yield f"condition {flag}|ever", exams.groupby("row")[flag].max()
    recent = exams[exams["days"] <= OLDEST_READING_DAYS]
    yield from recent.groupby("row")[list(READINGS)].last().items()
