"""The risks of hypertension and diabetes, at each patient's latest exam."""

import numpy as np
import pandas as pd
import polars as pl
import torch
from readings import exams_of
from record import age_on, is_admitted
from scipy.special import expit

from scoring.contract.conditions import built_in_conditions
from scoring.contract.measurements import MEASUREMENTS
from scoring.models.exams.features import ATTRIBUTES, HABITS, MEASURES
from scoring.models.exams.histories import Histories
from scoring.models.exams.record import _CONDITIONS, ENTRIES
from scoring.patient.drugs import classes_in

YEAR = pd.Timedelta(days=365)


def score_exams(scorer, record):
    [predictor] = {id(model): model for model in scorer.models.values()}.values()
    state, people = predictor.state, record.people
    exams = _filled(exams_of(record), people, state)

    conditions = built_in_conditions(scorer.card.options.code_sets)
    contacts = _last_contacts(record)
    barred, first_days = {}, {}
    for disease in state.diseases:
        barred[disease], diagnosed = _evidence(record, conditions[disease], contacts)
        first_days[f"{disease}_now"] = diagnosed
    codes = {condition.name: condition.codes for condition in _CONDITIONS}
    for name in ENTRIES:
        drugs = record.drugs
        found = record.coded(codes[name]) if name in codes else drugs[drugs["term"] == name]
        first_days[name] = found.groupby("row")["day"].min()

    latest = exams[exams["usable"]].drop_duplicates("row", keep="last")
    at_risk = ~np.all([latest["row"].isin(rows) for rows in barred.values()], axis=0)
    latest = latest[at_risk & is_admitted(latest["age"], state.ages)].set_index("row")["day"]
    exams = exams[latest.reindex(exams["row"]).to_numpy() >= exams["day"]]
    columns = {name: exams[name].to_numpy(float) for name in ATTRIBUTES} | {
        name: days.reindex(exams["row"]).to_numpy() <= exams["day"].to_numpy()
        for name, days in first_days.items()
    }
    frame = pl.DataFrame(columns | {"patient_id": exams["row"].to_numpy()}, nan_to_null=True)
    last = np.flatnonzero(~exams["row"].duplicated(keep="last"))
    scored = people.loc[latest.index, ["patient_id"]].assign(index_date=latest)
    return pd.concat(
        scored.assign(outcome=disease, probability=expit(found.logits))[
            ~scored.index.isin(barred[disease])
        ]
        for disease, found in predictor(Histories(frame, torch.from_numpy(last))).items()
    )


def _filled(exams, people, state):
    """The exams that have something new, with each value carried forward for two years."""
    patient, fresh_from = exams["row"], exams["day"] - pd.DateOffset(years=2)

    def carried(name):
        measured = exams["day"].where(exams[name].notna()).groupby(patient).ffill()
        return exams[name].groupby(patient).ffill().where(measured >= fresh_from)

    from_size = exams["weight_kg"] / (carried("height_cm") / 100) ** 2
    exams["bmi"] = exams["bmi"].fillna(from_size.where(from_size.between(*MEASURES["bmi"])))
    read = [name for name in (*MEASURES, *HABITS) if name in state.attributes]
    telling = [entry.name for entry in MEASUREMENTS if entry.makes_an_exam and entry.name in read]
    filled = exams[["row", "day"]].assign(
        **{name: carried(name) for name in read},
        age=age_on(exams["day"], people, patient),
        male=patient.map(people["sex"].map({"male": 1.0, "female": 0.0})),
        family_history_diabetes=0.0,
    )
    filled = filled.reindex(columns=["row", "day", *ATTRIBUTES])
    filled["usable"] = filled[list(MEASURES)].count(axis=1) >= 2
    is_new = exams[telling].notna().any(axis=1)
    return filled[is_new if state.design.sparse_history else is_new & filled["usable"]]


def _last_contacts(record):
    visited = record.claims[record.claims["setting"] != "pharmacy"]
    dated = (visited, record.visits, record.observations, record.conditions)
    return pd.concat(frame.groupby("row")["day"].max() for frame in dated).groupby("row").max()


def _evidence(record, condition, contacts):
    """The rows of those who have it or are suspected of it, and the day of each diagnosis."""
    visits, statements = record.visits, record.statements
    flagged = visits[visits[condition.name].eq(True)]
    diagnoses = record.coded(condition.codes)
    codes = diagnoses[~diagnoses["listed"]].groupby("row")["day"].agg(["min", "max"])
    drugs = record.drugs[record.drugs["term"].isin(classes_in(condition.drugs))]
    # A lone code lapses after a year of contacts with no other sign.
    stands = (
        (codes["min"] < codes["max"])
        | (contacts.reindex(codes.index) - codes["max"] < YEAR)
        | codes.index.isin(drugs["row"])
    )
    barred = [
        flagged["row"],
        diagnoses["row"][diagnoses["listed"] | (diagnoses["setting"] == "inpatient")],
        codes.index[stands],
        statements["row"][statements["factor"] == condition.name],
    ]
    if condition.suspected_on_drugs:
        days = drugs.groupby("row")["day"].nunique()
        is_long = (drugs["until"] - drugs["day"]).dt.days >= 90
        barred += [days.index[days > 1], drugs["row"][is_long]]
    first_days = pd.concat([flagged[["row", "day"]], diagnoses[["row", "day"]]]).groupby("row")
    return np.unique(np.concatenate(barred)), first_days["day"].min()
