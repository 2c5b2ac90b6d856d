"""A patient's usable readings, from `visits` and `observations` alike.

`readings_of` takes them through these in order:

    results     observations, one to a row, become columns in our units
    answers     a smoking status or a family history, from words or codes
    episodes    readings in a stay or an emergency visit are left out,
    pregnancy   and so are those in a pregnancy
    slips       a value that is impossible, or far from the patient's others, is read as missing
    exams       results within a few days form one exam
    derived     eGFR, and the answers that last
"""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.observation_codes import FAMILY_HISTORY
from scoring.patient.diagnoses import IS_DIAGNOSIS, diagnoses_of
from scoring.patient.measurements import derived, episodes, pregnancy, slips
from scoring.patient.measurements.columns import COLUMNS, NUMBERS
from scoring.patient.measurements.exams import as_exams
from scoring.patient.measurements.results import as_columns, count_unread, read_results


@dataclass(frozen=True)
class Readings:
    # A row for each `patient_id` and `visit_date`, in that order, with the other columns of
    # `visits`. Each measurement is as it was taken at that exam, or null.
    exams: pl.DataFrame
    # For the run's summary: how many values were left out, and why.
    counts: Counter[str]


def readings_of(records: Records) -> Readings:
    """`records` holds the inputs that are listed in `contract.model.READINGS`."""
    patients = records["patients"].select("patient_id", "birth_date", "sex")
    results = read_results(records["observations"])
    codes = diagnoses_of(records, pregnancy.IS_SIGN | derived.IS_FAMILY_HISTORY).filter(
        IS_DIAGNOSIS
    )
    rows = pl.concat(
        [
            records["visits"].select(
                *COLUMNS, is_visit=pl.any_horizontal(pl.col(NUMBERS).is_not_null())
            ),
            as_columns(results).with_columns(is_visit=False),
        ],
        how="diagonal",
    ).join(patients, on="patient_id")

    counts = count_unread(results)
    unusual_times = {
        "a stay or an emergency visit": episodes.acute_care(records),
        "a pregnancy": pregnancy.pregnancies(codes, results, patients),
    }
    for words, periods in unusual_times.items():
        within = episodes.lies_within(rows, periods)
        counts[f"readings in {words}, left out"] = _count_values(rows.filter(within))
        rows = rows.with_columns(pl.when(~within).then(pl.col(NUMBERS)))
    rows, slipped = slips.without_slips(rows)

    exams = as_exams(rows).join(patients, on="patient_id", maintain_order="left")
    exams = exams.with_columns(
        derived.family_history(exams, codes).alias(FAMILY_HISTORY),
        egfr_ml_min=derived.egfr().fill_null(pl.col("egfr_ml_min")),
        smoking=derived.lasting_smoking(),
    )
    return Readings(exams.select(COLUMNS), counts + slipped)


def _count_values(rows: pl.DataFrame) -> int:
    return sum(rows[name].count() for name in NUMBERS)
