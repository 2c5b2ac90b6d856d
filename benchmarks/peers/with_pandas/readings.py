"""From observations, one to a row, to a row for each exam."""

import numpy as np
import pandas as pd
from record import age_on

from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.vocabulary.observation_codes import MEANINGS, SMOKING_ANSWERS
from scoring.patient.measurements.columns import HABITS, NUMBERS

FLAGS = ["hypertension", "diabetes"]
DAY = pd.Timedelta(days=1)
EXAM_DAYS = 7
# Each answer's place among its habit's choices.
RANKS = {answer: at for at, answer in enumerate(HABITS["exercise"])} | {
    codes.split()[0]: HABITS["smoking"].index(answer)
    for answer, (codes, _) in SMOKING_ANSWERS.items()
}


def exams_of(record):
    """`row`, `day`, and a column for each measurement, habit and flag. In order."""
    results = record.observations
    about = results["code"].map({code: meaning.about for code, meaning in MEANINGS.items()})
    results = results.assign(about=pd.Categorical(about, sorted({*about.unique(), *NUMBERS})))
    answers = results[results["about"].isin(list(HABITS))]
    answers = answers.assign(value=answers["value"].map(RANKS))
    numbers = results[results["about"].isin(NUMBERS)].astype({"value": float})
    numbers = _without_slips(numbers[~_in_a_stay(numbers, record)])

    cell = ["row", "day", "about"]
    days = (
        record.visits.astype(dict.fromkeys(FLAGS, float))
        .groupby(["row", "day"])
        .max()
        .join(numbers.groupby(cell)["value"].median().unstack().reindex(columns=NUMBERS))
        .join(answers.groupby(cell)["value"].max().unstack().reindex(columns=list(HABITS)))
        .reset_index()
    )
    exams = days.groupby(_exam_numbers(days))
    exams = exams[["row", "day", *HABITS, *FLAGS]].max().join(exams[NUMBERS].first())
    return exams.reset_index(drop=True).assign(egfr_ml_min=lambda rows: _egfr(rows, record.people))


def _in_a_stay(rows, record):
    dated = (record.claims, record.conditions, record.observations)
    stays = pd.concat(
        [frame[frame["setting"] == "inpatient"] for frame in dated], ignore_index=True
    )
    periods = stays[["row"]].assign(
        first=stays["day"] - DAY, last=stays["ended"].fillna(stays["day"]) + 3 * DAY
    )
    pairs = rows[["row", "day"]].reset_index().merge(periods.drop_duplicates(), on="row")
    return rows.index.isin(pairs["index"][pairs["day"].between(pairs["first"], pairs["last"])])


def _without_slips(numbers):
    """Less what is impossible, or is a jump away from the patient's other values."""
    about = numbers["about"]
    low, high = (
        about.map({entry.name: entry.plausible[end] for entry in MEASUREMENTS}).astype(float)
        for end in (0, 1)
    )
    numbers = numbers[numbers["value"].between(low, high)]
    strays = [
        _strays(numbers[numbers["about"] == entry.name], *entry.steady)
        for entry in MEASUREMENTS
        if entry.steady
    ]
    return numbers.drop(np.concatenate(strays))


def _strays(rows, ratio, typical):
    def far_apart(one, other):
        return (one > ratio * other) | (other > ratio * one)

    values = rows.groupby("row")["value"]
    rows = rows[far_apart(values.transform("min"), values.transform("max"))]
    rows = rows.sort_values(["row", "day", "value"])
    value, values = rows["value"], rows.groupby("row")["value"]
    lower, upper = (rows["row"].map(values.quantile(0.5, side)) for side in ("lower", "higher"))
    far = far_apart(value, lower.where(lower * upper > typical**2, upper))
    runs = ((rows["row"].diff() != 0) | far_apart(value, value.shift())).cumsum()
    return rows.index[far.groupby(runs).transform("all")]


def _exam_numbers(days):
    """A day joins the exam before it, if that is recent and has none of its measurements."""
    is_near = ((days["row"].diff() == 0) & (days["day"].diff() <= EXAM_DAYS * DAY)).to_numpy()
    taken, dates = days[NUMBERS].notna().to_numpy(), days["day"].to_numpy()
    opens = np.ones(len(days), bool)
    for at in np.flatnonzero(is_near):
        first = at - 1
        while not opens[first]:
            first -= 1
        opens[at] = (
            dates[at] - dates[first] > EXAM_DAYS * DAY or (taken[first:at] & taken[at]).any()
        )
    return opens.cumsum()


def _egfr(exams, people):
    """CKD-EPI 2021."""
    sex = people["sex"].to_numpy()[exams["row"]]
    female = sex == "female"
    age = age_on(exams["day"], people, exams["row"])
    ratio = exams["creatinine_mg_dl"] / np.where(female, 0.7, 0.9)
    exponent = np.where(ratio < 1, np.where(female, -0.241, -0.302), -1.2)
    rate = 142 * ratio**exponent * 0.9938**age * np.where(female, 1.012, 1)
    return rate.round(1).where((age >= 18) & (female | (sex == "male")))
