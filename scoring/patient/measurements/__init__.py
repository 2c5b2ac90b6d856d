"""A patient's usable readings, from `visits` and `observations` alike.

`readings_of` takes them through these in order:

    results     observations, one to a row, are known by their codes, and read as
    quantities  a number in our unit, or as
    answers     a smoking status or a family history, from words or codes
    pivot       they become columns, as in `visits`
    episodes    readings in a stay or an emergency visit are left out,
    pregnancy   and so are those in a pregnancy
    slips       a value that is impossible, or far from the patient's others, is read as missing
    exams       results within a few days form one exam
    derived     eGFR, and the answers that last
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.patient.diagnoses import IS_DIAGNOSIS, diagnoses_of
from scoring.patient.measurements import derived, episodes, pregnancy, slips
from scoring.patient.measurements.columns import COLUMNS, FLAGS, HABITS, IS_MEASURED, NUMBERS
from scoring.patient.measurements.exams import as_exams
from scoring.patient.measurements.pivot import as_columns
from scoring.patient.measurements.results import count_unread, read_results
from scoring.patient.voids import with_voids_cancelled


@dataclass(frozen=True)
class Readings:
    # A row for each `patient_id` and `visit_date`, in that order, with the other columns of
    # `visits`. Each measurement is as it was taken at that exam, or null.
    exams: pl.DataFrame
    # Each `patient_id` who had readings `left_out`, and in what: such as "a pregnancy".
    left_out: pl.DataFrame
    # For the run's summary: how many values were left out, and why.
    counts: Counter[str]


def readings_of(records: Records) -> Readings:
    """`records` holds the inputs that are listed in `contract.model.READINGS`."""
    records = with_voids_cancelled(records)
    patients = records["patients"].select("patient_id", "birth_date", "sex")
    telling_codes = pregnancy.IS_SIGN | derived.IS_FAMILY_HISTORY
    codes = diagnoses_of(records, telling_codes).filter(IS_DIAGNOSIS)
    results = read_results(records["observations"])
    both_forms = [
        records["visits"].select(*COLUMNS, is_visit=True, is_exam=IS_MEASURED),
        as_columns(results).with_columns(is_visit=False, is_exam=False),
    ]
    rows = pl.concat(both_forms, how="diagonal").join(patients, on="patient_id")

    unusual_times = {
        "a stay or an emergency visit": episodes.acute_care(records),
        "a pregnancy": pregnancy.pregnancies(codes, results, patients),
    }
    rows, left_out = _outside(unusual_times, rows)
    rows, slipped = slips.without_slips(rows)

    exams = as_exams(rows).join(patients, on="patient_id", maintain_order="left")
    exams = exams.with_columns(
        derived.family_history(exams, codes).alias(FAMILY_HISTORY),
        egfr_ml_min=derived.egfr().fill_null(pl.col("egfr_ml_min")),
        smoking=derived.lasting_smoking(),
    )
    by_time = left_out.group_by("left_out").agg(pl.sum("values")).rows()
    counts = Counter({f"readings in {time}, left out": count for time, count in by_time})
    return Readings(
        exams=exams.select(COLUMNS),
        left_out=left_out.unique("patient_id", keep="last").drop("values"),
        counts=counts + slipped + count_unread(results),
    )


def _outside(
    times: Mapping[str, pl.DataFrame], rows: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows less what was measured in these periods, and how many `values` each row lost.

    An answer, such as a smoking status, is as true in a stay as at any other time.
    """
    values = pl.sum_horizontal(pl.col(NUMBERS).is_not_null())
    lost = []
    for words, periods in times.items():
        within = episodes.lies_within(rows, periods)
        theirs = rows.filter(within).filter(IS_MEASURED)
        lost.append(theirs.select("patient_id", left_out=pl.lit(words), values=values))
        rows = rows.with_columns(pl.when(~within).then(pl.col(NUMBERS)))
    # A visit took place, whatever is left of it.
    is_answered = pl.any_horizontal(pl.col(*HABITS, *FLAGS).is_not_null())
    return rows.filter(IS_MEASURED | is_answered | pl.col("is_visit")), pl.concat(lost)
