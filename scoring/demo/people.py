"""The synthetic patients. One hidden state of health decides when each disease begins."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from scoring.demo.chance import Chance

ID_PREFIX = "demo-"
DAYS_IN_A_YEAR = 365.25
YEARS_OF_RECORDS = 7
DAYS_OF_RECORDS = round(DAYS_IN_A_YEAR * YEARS_OF_RECORDS)


@dataclass(frozen=True)
class Hazard:
    """A yearly rate of onset that grows exponentially with age: a Gompertz hazard.

    An age at onset is drawn by inverse transform. It is the age at which the accumulated hazard
    reaches a draw from the exponential distribution.
    """

    # The rate of an average non-smoker of 60.
    at_60: float
    # What the log of the rate gains for a year of age, a unit of frailty, and smoking.
    per_year: float
    frailty: float
    smoker: float = 0

    def accumulated(self, age: pl.Expr) -> pl.Expr:
        return self._scale() * ((age * self.per_year).exp() - 1)

    def age_at(self, accumulated: pl.Expr) -> pl.Expr:
        return (accumulated / self._scale()).log1p() / self.per_year

    def _scale(self) -> pl.Expr:
        own = self.frailty * pl.col("frailty") + self.smoker * pl.col("smoker") - 60 * self.per_year
        return self.at_60 * own.exp() / self.per_year


HAZARDS = {
    "hypertension": Hazard(0.03, 0.05, frailty=1.1),
    "diabetes": Hazard(0.009, 0.045, frailty=1.3),
    "dyslipidemia": Hazard(0.02, 0.04, frailty=0.9),
    "ckd": Hazard(0.003, 0.08, frailty=1.0),
    "sleep_apnea": Hazard(0.003, 0.03, frailty=0.8),
    "coronary": Hazard(0.007, 0.07, frailty=0.9, smoker=0.6),
    "fibrillation": Hazard(0.002, 0.09, frailty=0.7),
    # These two age alike, which gives the risk of a stroke before death a closed form.
    "stroke": Hazard(0.005, 0.08, frailty=0.9, smoker=0.5),
    "death": Hazard(0.006, 0.08, frailty=0.4, smoker=0.5),
}


def age_on(day: pl.Expr) -> pl.Expr:
    return (day - pl.col("birth_date")).dt.total_days() / DAYS_IN_A_YEAR


def has(disease: str) -> pl.Expr:
    """Whether the disease had begun by the row's `date`."""
    return pl.col(f"{disease}_on") <= pl.col("date")


def true_risk(outcome: str, day: pl.Expr, years: int) -> pl.Expr:
    """The chance of onset within `years` of `day`, for a person who is free of the disease.

    For stroke it is the chance of one before death; for the others, of onset in a survivor.
    """

    def exposure(name: str) -> pl.Expr:
        hazard = HAZARDS[name]
        age = age_on(day)
        return hazard.accumulated(age + years) - hazard.accumulated(age)

    own = exposure(outcome)
    total = own + exposure("death") if outcome == "stroke" else own
    return own / total * (1 - (-total).exp())


def make_people(numbers: range, last_day: date, random: np.random.Generator) -> pl.DataFrame:
    """Each person's traits, the day each disease begins, and when the hospital knows them."""
    chance = Chance(random, len(numbers))
    return _with_life_events(_traits(numbers, last_day, chance), last_day, chance)


def _traits(numbers: range, last_day: date, chance: Chance) -> pl.DataFrame:
    number = pl.int_range(numbers.start, numbers.stop).cast(pl.String)
    first_day = pl.lit(last_day) - pl.duration(days=DAYS_OF_RECORDS)
    clinic = pl.col("clinic")
    return pl.select(
        patient_id=ID_PREFIX + number.str.zfill(7),
        birth_date=first_day - _years(25 + 60 * chance.uniform()),
        sex=chance.choice({"female": 0.52, "male": 0.475, "other": 0.005}),
        race=chance.choice({"white": 0.45, "asian": 0.3, "black": 0.15, "other": 0.05, None: 0.05}),
        clinic=chance.choice({"North": 0.4, "Harbour": 0.35, "Hillside": 0.25}),
        # The hidden state of health. Higher is worse.
        frailty=chance.normal(),
        smoking=chance.choice({"never": 0.55, "former": 0.25, "current": 0.2}),
        chinese=chance.of(0.3),
        first_day=first_day,
        # A fifth join later.
        joined_on=first_day + _years(chance.of(0.2) * 6 * chance.uniform()),
    ).with_columns(
        clinician=clinic + " team " + chance.choice({"A": 0.5, "B": 0.3, "C": 0.2}),
        smoker=pl.col("smoking") == "current",
    )


def _with_life_events(people: pl.DataFrame, last_day: date, chance: Chance) -> pl.DataFrame:
    joined = pl.col("joined_on")

    def onset(name: str, hazard: Hazard) -> pl.Expr:
        # Everyone is alive on joining. Diseases may have begun at any earlier age.
        survived = hazard.accumulated(age_on(joined)) if name == "death" else pl.lit(0)
        return pl.col("birth_date") + _years(hazard.age_at(survived + chance.exponential()))

    # A few leave each year, and a tenth have a gap of some months in their coverage.
    gap_from = pl.when(chance.of(0.1)).then(joined + _years(0.1 + 5 * chance.uniform()))
    return people.with_columns(
        *(onset(name, hazard).alias(f"{name}_on") for name, hazard in HAZARDS.items()),
        left_on=joined + _years(0.1 + 30 * chance.exponential()),
        gap_from=gap_from,
        gap_to=gap_from + _years(0.1 + 0.5 * chance.uniform()),
    ).with_columns(
        death_on=pl.max_horizontal("death_on", joined),
        last_seen=pl.min_horizontal(
            "left_on", pl.max_horizontal("death_on", joined), pl.lit(last_day)
        ),
    )


def is_covered() -> pl.Expr:
    day = pl.col("date")
    in_gap = day.is_between(pl.col("gap_from"), pl.col("gap_to")).fill_null(False)
    return day.is_between(pl.col("joined_on"), pl.col("last_seen")) & ~in_gap


def encounters(
    people: pl.DataFrame, per_year: pl.Expr, random: np.random.Generator
) -> pl.DataFrame:
    """A row of the person for each `date` on which they come, at random while covered."""
    rates = people.with_columns(rate=per_year * YEARS_OF_RECORDS)["rate"].to_numpy()
    rows = people[np.repeat(np.arange(people.height), random.poisson(rates))]
    days = pl.Series(random.integers(DAYS_OF_RECORDS + 1, size=rows.height))
    dated = rows.with_columns(date=pl.col("first_day") + pl.duration(days=pl.lit(days)))
    return dated.filter(is_covered()).sort("patient_id", "date")


def record_id(letter: str) -> pl.Expr:
    """Such as demo-0000002-v3, for a patient's third visit."""
    number = pl.int_range(1, pl.len() + 1).over("patient_id")
    return pl.format("{}-{}{}", "patient_id", pl.lit(letter), number)


def _years(count: pl.Expr) -> pl.Expr:
    return pl.duration(days=(count.clip(upper_bound=200) * DAYS_IN_A_YEAR).cast(pl.Int64))
