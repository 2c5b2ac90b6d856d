"""Results within a few days form an exam, as when blood is drawn two days after a visit."""

import polars as pl

from scoring.patient.measurements.columns import FLAGS, HABITS, NUMBERS

# From an exam's first day to its last, at the most.
EXAM_DAYS = 7

_PATIENT, _DAY = pl.col("patient_id"), pl.col("visit_date")


def as_exams(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each exam, in order of patient and date. It is dated by its last day.

    Of several values on one day, it has the median, and of several answers the worst.
    """
    ranked = rows.with_columns(
        pl.col(name).cast(pl.Enum(choices)) for name, choices in HABITS.items()
    )
    ranked = ranked.sort(_PATIENT, _DAY).with_columns(exam=pl.struct(_PATIENT, _DAY).rle_id())
    days = _merged(ranked)
    exams = _merged(days.with_columns(exam=_opens_an_exam(days).cum_sum()))
    return exams.with_columns(pl.col(*HABITS).cast(pl.String))


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each `exam`, in their order. Most have one already."""
    exam = pl.col("exam")
    shared = ((exam == exam.shift()) | (exam == exam.shift(-1))).fill_null(False)
    merged = (
        rows.filter(shared)
        .group_by(exam)
        .agg(
            _PATIENT.first(),
            pl.col(NUMBERS).median(),
            pl.col("visit_date", "is_exam", *HABITS, *FLAGS).max(),
        )
    )
    return pl.concat([rows.remove(shared).select(merged.columns), merged]).sort(exam)


def _opens_an_exam(days: pl.DataFrame) -> pl.Series:
    """For each day, whether it stands apart from the patient's day before.

    It does if it repeats a measurement of that exam, so that no reading is lost or redated by
    more than a few days. A row of `visits` with measurements `is_exam` as it stands, so two of
    those stay two.
    """
    contents = [*(pl.col(name).is_not_null() for name in NUMBERS), pl.col("is_exam")]
    bits = (held * pl.lit(1 << at, pl.Int64) for at, held in enumerate(contents))
    is_near = (_PATIENT.shift() == _PATIENT) & (_DAY.diff().dt.total_days() <= EXAM_DAYS)
    near = days.select(
        near=is_near.fill_null(False), day=_DAY.to_physical(), bits=pl.sum_horizontal(bits)
    )
    near = near.with_row_index().filter(pl.col("near") | pl.col("near").shift(-1))

    joining = []
    opened_on = held = 0
    for index, follows_closely, day, taken in near.iter_rows():
        if follows_closely and day - opened_on <= EXAM_DAYS and not held & taken:
            joining.append(index)
            held |= taken
        else:
            opened_on, held = day, taken
    return pl.repeat(True, days.height, eager=True).scatter(
        pl.Series(joining, dtype=pl.UInt32), False
    )
