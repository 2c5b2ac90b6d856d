"""When each patient was under observation: when a diagnosis, had there been one, would show.

Nothing here reads a diagnosis. Whether a day is observed follows from enrolment, or else from
contacts that the disease did not bring about.
"""

from dataclasses import dataclass
from typing import Self

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.diagnoses import STANDS
from scoring.patient.span import Span

_ONE_YEAR, _TWO_YEARS = 366, 731
# Patients are regular if this share of their contacts is followed by another within two years.
_REGULAR_SHARE = 0.95
# Enrolment seldom ends on the day of a last contact, or any one number of days after it.
_DERIVED_SHARE, _FEWEST_ENDINGS = 1 / 3, 10

_START, _END, _DAY = pl.col("start_date"), pl.col("end_date"), pl.col("day")


@dataclass(frozen=True)
class Observation:
    # Each `patient_id`'s `start_date` and `end_date`. No two periods of a patient touch.
    periods: pl.DataFrame
    span: Span
    # The patients whose periods are enrolment. The others' are worked out from their contacts.
    enrolled: pl.Series
    # What was taken, for the model's card.
    basis: str

    @classmethod
    def of(
        cls,
        patients: pl.DataFrame,
        coverage: pl.DataFrame,
        contacts: pl.DataFrame,
        span: Span,
        symptomless: bool = False,
    ) -> Self:
        """`contacts` has a `patient_id` and `day` for each record. Only `span` is complete.

        A `symptomless` disease is found at a visit that would have happened anyway.
        """
        contacts = contacts.filter(span.first <= _DAY)
        coverage = coverage.select("patient_id", _START, _END.fill_null(span.last))
        derived = _ends_at_the_last_contact(coverage, patients, contacts, span)
        if derived:
            coverage = coverage.clear()
        others = contacts.filter(span.last >= _DAY).join(coverage, on="patient_id", how="anti")
        shown, how = _shown_by_contacts(others, span, symptomless)

        periods = (
            _merged(pl.concat([coverage, shown]))
            .join(patients.select("patient_id", "death_date"), on="patient_id")
            .select(
                "patient_id",
                _START.clip(lower_bound=span.first),
                end_date=pl.min_horizontal(_END, "death_date", span.last),
            )
            .filter(_START <= _END)
        )
        basis = _in_words(derived, coverage.height > 0, others.height > 0, how)
        return cls(periods, span, coverage["patient_id"].unique(), basis)

    def until(self, rows: pl.DataFrame, day: str) -> pl.Series:
        """For each row, the end of the period in which its day lies. Null if it lies in none."""
        return (
            rows.select("patient_id", day=day)
            .with_row_index()
            .sort("day")
            .join_asof(
                self.periods.sort("start_date"),
                left_on="day",
                right_on="start_date",
                by="patient_id",
                check_sortedness=False,
            )
            .sort("index")
            .select(observed_until=pl.when(_DAY <= _END).then(_END))
            .to_series()
        )

    def entries(self) -> pl.DataFrame:
        """Each `patient_id`'s first observed day, as `entered_on`."""
        return self.periods.group_by("patient_id").agg(entered_on=_START.min())


def contacts_of(records: Records) -> pl.DataFrame:
    """`patient_id` and `day` of each contact, from the columns of `contract.model.OBSERVATION`."""
    dates = {
        "conditions": "condition_date",
        "medications": "start_date",
        "observations": "observation_date",
    }
    # One visit leaves many such rows.
    others = (records[name].select("patient_id", day=day).unique() for name, day in dates.items())
    return pl.concat([contacts_in(records["claims"], records["visits"]), *others])


def contacts_in(claims: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """`patient_id` and `day` of each claim line and visit. A reversed line is no contact."""
    return pl.concat(
        [
            claims.select("patient_id", "status", day="start_date").filter(STANDS).drop("status"),
            visits.select("patient_id", day="visit_date"),
        ]
    )


def _ends_at_the_last_contact(
    coverage: pl.DataFrame, patients: pl.DataFrame, contacts: pl.DataFrame, span: Span
) -> bool:
    """Whether the periods were made from the records, as OMOP's often are, and are no enrolment.

    Such periods overstate risk: a diagnosis is a record and extends them, and a quiet year is not.
    """
    living = patients.filter(pl.col("death_date").is_null())
    ended = (
        coverage.group_by("patient_id")
        .agg(_END.max())
        .filter(span.last > _END)
        .join(living, on="patient_id", how="semi")
    )
    last_contacts = (
        contacts.join(ended, on="patient_id", how="semi").group_by("patient_id").agg(_DAY.max())
    )
    offsets = ended.join(last_contacts, on="patient_id").select(_END - _DAY).to_series()
    if len(offsets) < _FEWEST_ENDINGS:
        return False
    return bool(offsets.unique_counts().to_numpy().max() > _DERIVED_SHARE * len(offsets))


def _shown_by_contacts(
    contacts: pl.DataFrame, span: Span, symptomless: bool
) -> tuple[pl.DataFrame, str]:
    """A period from each contact, and the rule in words."""
    same_patient = pl.col("patient_id") == pl.col("patient_id").shift(-1)
    silence = pl.when(same_patient).then((_DAY.shift(-1) - _DAY).dt.total_days())
    contacts = contacts.unique().sort("patient_id", "day").with_columns(silence=silence)
    lengths = contacts["silence"].drop_nulls().to_numpy()
    # The length of the silence in which an average day lies.
    usual = round((lengths * lengths).sum() / max(lengths.sum(), 1))
    comes_back = (pl.col("silence") <= _TWO_YEARS).fill_null(False)
    long_ago = contacts.filter(span.less(_TWO_YEARS).last >= _DAY)

    if symptomless and (long_ago.select(comes_back.mean()).item() or 0) >= _REGULAR_SHARE:
        # The longer a silence, the more disease comes to light at its end. Ending follow-up in
        # its midst would count the time and miss those diagnoses.
        reach = pl.when(comes_back).then("silence").otherwise(usual)
        how = f"while they come within two years, and for {usual:,} days more"
    else:
        # A short reach would follow only those who come often, who are the ill. A long one
        # would follow people who have left.
        days = max(_ONE_YEAR, min(2 * usual, _TWO_YEARS), usual)
        reach = pl.lit(days)
        how = f"for {days:,} days from each contact"
    ends = _DAY + pl.duration(days=reach)
    return contacts.select("patient_id", start_date=_DAY, end_date=ends), how


def _merged(periods: pl.DataFrame) -> pl.DataFrame:
    """Periods that overlap or touch become one."""
    reached = _END.cum_max().shift().over("patient_id")
    opens_a_period = ((_START - reached).dt.total_days() > 1).fill_null(True)
    return (
        periods.sort("patient_id", "start_date")
        .with_columns(period=opens_a_period.cum_sum())
        .group_by("patient_id", "period")
        .agg(_START.min(), _END.max())
    )


def _in_words(derived: bool, any_enrolled: bool, any_other: bool, by_contact: str) -> str:
    if derived:
        return f"Coverage ends with each patient's last record, so they are followed {by_contact}."
    if not any_enrolled:
        return f"With no coverage, patients are followed {by_contact}."
    if any_other:
        return f"Patients are followed while covered, and those with no coverage {by_contact}."
    return "Patients are followed while covered."
