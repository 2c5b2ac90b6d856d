"""The same networks behind a script of pandas, read_sql and to_sql.

    python with_pandas.py claims|exams URL VERSION_FILE

It writes probabilities to the table peer_scores, with no reasons, history or fingerprints. It
knows the synthetic hospital's code systems alone.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import psycopg
import torch
from scipy.sparse import csr_array
from scipy.special import expit
from sqlalchemy import create_engine

from scoring.contract.conditions import built_in_conditions
from scoring.intake.version_file import read_version
from scoring.models import MODELS
from scoring.models.claims.features.definitions import CONCEPT_WINDOWS, UTILIZATION_WINDOWS
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.models.exams.features import HABITS, MEASURES
from scoring.models.exams.histories import Histories
from scoring.patient.drugs import DRUG_CLASSES

PATIENTS_AT_ONCE = 20_000


def diagnoses_of(claims):
    rows = claims[["patient_id", "start_date", "diagnosis_system", "diagnosis_codes"]]
    rows = rows.explode("diagnosis_codes").dropna()
    written = rows["diagnosis_codes"].astype("category")
    return rows.assign(code=written.map(lambda code: code.replace(".", "")).astype(str))


def coded(diagnoses, code_set):
    icd9 = diagnoses["diagnosis_system"] == "icd9cm"
    old, new = (diagnoses["code"].str.startswith(p) for p in (code_set.icd9cm, code_set.icd10cm))
    return diagnoses[(icd9 & old) | (~icd9 & new)]


def score_claims(scorer, read):
    """From claims and visits. It takes each reading as it stands, even a slip or one in a stay."""
    state, predictor = scorer.state, scorer.predictors["stroke"]
    features = predictor.state.features
    people = read("patients", "birth_date, sex", "death_date IS NULL").set_index("patient_id")
    claims = read(
        "claims",
        "claim_id, setting, start_date, greatest(start_date, end_date) AS ended, diagnosis_system, "
        "CASE status WHEN 'paid' THEN paid_amount::float8 ELSE 0 END AS cost, "
        "diagnosis_codes, drug_codes",
        "status <> 'reversed'",
    )
    diagnoses = diagnoses_of(claims)
    measured = [name for name in READINGS if name not in ("bmi", "smoking")]
    visits = read(
        "visits",
        f"visit_date AS date, hypertension, diabetes, {', '.join(measured)}, "
        "coalesce(bmi, weight_kg / (height_cm / 100) ^ 2) AS bmi, "
        "1 + (smoking = 'current')::int AS smoking",
        "true",
    ).sort_values("date")
    last_visits = visits.dropna(subset=scorer.measurements, how="all").groupby("patient_id")["date"]
    last_days = pd.concat([claims.groupby("patient_id")["ended"].max(), last_visits.max()])
    people["index_date"] = last_days.groupby(level=0).max()
    barring = built_in_conditions(scorer.card.options.code_sets)["cerebrovascular"].codes
    excluded = coded(diagnoses, barring)["patient_id"]
    people = people[people["index_date"].notna() & ~people.index.isin(excluded)]
    claims["row"] = people.index.get_indexer(claims["patient_id"])
    claims["days"] = (claims["patient_id"].map(people["index_date"]) - claims["ended"]).dt.days
    claims = claims[claims["days"] < state.look_back_days]

    place = {str(feature): at for at, feature in enumerate(features)}
    matrix = np.zeros((len(people), len(place)), np.float32)

    def put(name, values):
        if name in place:
            matrix[values.index, place[name]] = values.fillna(0).clip(lower=0)

    numbered = people.reset_index()
    put("age", (numbered["index_date"] - numbered["birth_date"]).dt.days / 365.25)
    put("sex", numbered["sex"].map({"male": 1, "female": 0, "other": 0.5}))
    visits["row"] = people.index.get_indexer(visits["patient_id"])
    visits = visits[visits["row"] >= 0]
    age = (visits["patient_id"].map(people["index_date"]) - visits["date"]).dt.days
    for name, values in visits[age <= 1826].groupby("row")[list(READINGS)].last().items():
        put(name, values.astype(float))
    bills = claims.groupby(["row", "claim_id", "setting"], as_index=False).agg(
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
                put(f"{setting}|{name}|{window}", values)

    icd9, code = diagnoses["diagnosis_system"] == "icd9cm", diagnoses["code"]
    category = "diagnosis " + code.map(state.maps.icd9).where(icd9, code.str[:3])
    diagnoses = diagnoses.assign(concept=category).reset_index(names="line")
    known = {name: coded(diagnoses, codes) for name, codes in state.maps.conditions.items()}
    for name, rows in known.items():
        flagged = visits[visits[name].eq(True)]["patient_id"] if name in visits else []
        having = numbered["patient_id"].isin([*rows["patient_id"], *flagged])
        put(f"condition {name}|ever", having.astype(float))
    factors = pd.concat(rows.assign(concept=f"condition {name}") for name, rows in known.items())
    drugs = claims["drug_codes"].explode().dropna()
    drug_concepts = {
        drug: [f"drug {one.name}" for one in DRUG_CLASSES.values() if drug.startswith(one.atc)]
        or [f"drug atc {drug[:5]}"]
        for drug in drugs.unique()
    }
    concepts = {
        "diagnoses": pd.concat([diagnoses.drop(factors.index), factors]).set_index("line")[
            "concept"
        ],
        "drugs": drugs.map(drug_concepts).explode(),
    }
    for kind, concept in concepts.items():
        uses = claims[["row", "claim_id", "days"]].join(concept.rename("concept"), how="inner")
        for window in CONCEPT_WINDOWS:
            once = uses[uses["days"] < window].drop_duplicates(["row", "claim_id", "concept"])
            counts = once.groupby(["concept", "row"]).size()
            put(f"all|{kind}|{window}", counts.groupby("row").size())
            for name, values in counts.groupby("concept"):
                put(f"{name}|claims|{window}", values.droplevel(0))

    inputs = FeatureMatrix(features, csr_array(matrix))
    return numbered[["patient_id", "index_date"]].assign(
        outcome="stroke", probability=predictor(inputs)
    )


def score_exams(scorer, read):
    people = read("patients", "birth_date, sex", "death_date IS NULL")
    diseases, attributes = list(scorer.models), [*MEASURES, *HABITS]
    visits = read("visits", ", ".join(["visit_date AS date", *attributes, *diseases]), "true")
    diagnoses = diagnoses_of(
        read(
            "claims",
            "start_date, diagnosis_system, diagnosis_codes",
            "status <> 'reversed' AND diagnosis_codes IS NOT NULL",
        )
    )
    for name, (low, high) in MEASURES.items():
        values = visits[name].astype(float)
        visits[name] = values.where(values.between(low, high))
    for name, choices in HABITS.items():
        visits[name] = visits[name].map({choice: float(at) for at, choice in enumerate(choices)})
    visits[diseases] = visits[diseases].astype(float)
    days = visits.groupby(["patient_id", "date"])
    exams = days[list(MEASURES)].median().join(days[[*HABITS, *diseases]].max()).reset_index()
    exams = exams.merge(people, on="patient_id")
    patient, fresh = exams["patient_id"].factorize()[0], exams["date"] - pd.DateOffset(years=2)

    def carried(name):
        measured = exams["date"].where(exams[name].notna()).groupby(patient).ffill()
        return exams[name].groupby(patient).ffill().where(measured >= fresh)

    from_size = exams["weight_kg"] / (carried("height_cm") / 100) ** 2
    exams["bmi"] = exams["bmi"].fillna(from_size.where(from_size.between(*MEASURES["bmi"])))
    exams = exams.assign(
        **{name: carried(name) for name in attributes},
        age=(exams["date"] - exams["birth_date"]).dt.days / 365.25,
        male=exams["sex"].map({"male": 1.0, "female": 0.0}),
    )
    diagnosed = {}
    for disease in diseases:
        codes = coded(diagnoses, getattr(scorer.card.options.code_sets, disease))
        flagged = exams[exams[disease] == 1].set_index("patient_id")["date"]
        first = pd.concat([flagged, codes.set_index("patient_id")["start_date"]])
        diagnosed[disease] = first.groupby(level=0).min()
        exams[f"{disease}_now"] = exams["patient_id"].map(diagnosed[disease]) <= exams["date"]
    ill = np.all([exams["patient_id"].isin(first.index) for first in diagnosed.values()], axis=0)
    exams = exams[~ill & (exams[list(MEASURES)].count(axis=1) >= 2)]

    last = np.flatnonzero(~exams["patient_id"].duplicated(keep="last"))
    numbers = [*attributes, "age", "male", *(f"{disease}_now" for disease in diseases)]
    frame = pl.DataFrame({name: exams[name].to_numpy() for name in numbers}, nan_to_null=True)
    frame = frame.with_columns(patient_id=exams["patient_id"].factorize()[0])
    latest = exams.iloc[last][["patient_id", "date"]].rename(columns={"date": "index_date"})
    return pd.concat(
        latest.assign(outcome=disease, probability=expit(found.logits))[
            ~latest["patient_id"].isin(diagnosed[disease].index)
        ]
        for disease, found in scorer.models["diabetes"](
            Histories(frame, torch.from_numpy(last))
        ).items()
    )


def main(name, url, file):
    model, artifact, _ = read_version(Path(file), MODELS)
    threads, scorer = torch.get_num_threads(), model.load(artifact)
    torch.set_num_threads(threads)
    engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url))
    ids = pd.read_sql("SELECT patient_id FROM ehr.patients ORDER BY 1", engine)["patient_id"]
    for at in range(0, len(ids), PATIENTS_AT_ONCE):
        bounds = tuple(ids[at : at + PATIENTS_AT_ONCE].iloc[[0, -1]])

        def read(table, columns, condition, bounds=bounds):
            return pd.read_sql(
                f"SELECT patient_id, {columns} FROM ehr.{table} "
                f"WHERE {condition} AND patient_id BETWEEN %s AND %s",
                engine,
                params=bounds,
                parse_dates=["birth_date", "start_date", "ended", "date"],
            )

        scores = {"claims": score_claims, "exams": score_exams}[name](scorer, read)
        scores.to_sql("peer_scores", engine, if_exists="append" if at else "replace", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
