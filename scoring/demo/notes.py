"""Clinic notes in English and Chinese, with denials, relatives and the odd phone call."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.diseases import DISEASES
from scoring.demo.languages import CHINESE, ENGLISH, Language
from scoring.demo.people import age_on, encounters, has, record_id

CARDIOVASCULAR = [name for name, disease in DISEASES.items() if disease.cardiovascular]


def make_notes(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    rows = encounters(people, pl.lit(0.25), random)
    english = _write(rows.filter(chinese=False), ENGLISH, random)
    chinese = _write(rows.filter(chinese=True), CHINESE, random)
    notes = pl.concat([english, chinese]).sort("patient_id", "note_date")
    return notes.with_columns(note_id=record_id("n"))


def _write(rows: pl.DataFrame, language: Language, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)

    def say(what: str) -> pl.Expr:
        return chance.pick(*language.wording[what])

    def say_own(column: str, *values: str) -> pl.Expr:
        """Whichever of the values the person has."""
        return pl.coalesce(pl.when(pl.col(column) == value).then(say(value)) for value in values)

    def history(disease: str) -> pl.Expr:
        sentence = pl.when(has(disease)).then(say("has")).when(chance.of(0.25)).then(say("denies"))
        around_name = sentence.str.split("{}")
        before = around_name.list.get(0)
        after = around_name.list.get(1)
        return before + chance.pick(*language.disease_names[disease]) + after

    def sentences(*parts: pl.Expr) -> pl.Expr:
        return pl.concat_str(parts, separator=language.between_sentences, ignore_nulls=True)

    frailty = pl.col("frailty")
    systolic = 124 + 9 * frailty + 10 * has("hypertension") + chance.normal(8)
    text = pl.format(
        language.layout,
        age_on(pl.col("date")).cast(pl.Int32),
        say_own("sex", "male", "female", "other"),
        say("complaint"),
        sentences(*map(history, DISEASES)),
        sentences(say_own("smoking", "never", "former", "current"), say("alcohol")),
        say("family"),
        systolic.cast(pl.Int32),
        (0.45 * systolic + 22).cast(pl.Int32),
        sentences(
            pl.when(frailty > 0.8).then(say("obese")),
            pl.when(chance.of(0.1 * frailty)).then(say("plaque")),
        ),
    )
    phone = chance.of(0.1)
    shows_cvd = pl.any_horizontal(*map(has, CARDIOVASCULAR)) & ~phone
    return rows.select(
        "patient_id",
        note_date="date",
        note_type=pl.when(phone).then(pl.lit("phone")).otherwise(pl.lit("clinic")),
        text=pl.when(phone).then(say("phone")).otherwise(text),
        cvd=pl.when(chance.of(0.85)).then(shows_cvd),
    )
