"""From tagged spans to mentions, with their offsets, context and values."""

import re

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes import readings
from scoring.models.notes.context import Context
from scoring.models.notes.drinking import HEAVY_PER_DAY, drinks_per_day
from scoring.models.notes.matching import Dictionary
from scoring.models.notes.numbers import Numbers
from scoring.models.notes.tokens import Tokens, after

HABITS = ["smoking", "alcohol_abuse"]
_TOKENS_AROUND_DRINKING = 20
_UNITS_PER_YEAR = {"mo": 12, "月": 12, "w": 52, "d": 365, "天": 365, "h": 8760, "小": 8760}
_FACTOR, _KIND, _SAID = pl.col("factor"), pl.col("kind"), pl.col("assertion")
_LACKS_VALUE = ((_KIND == "reading") | _FACTOR.is_in(["age", "sex"])) & pl.col("value").is_null()


class Describer:
    def __init__(self, dictionary: Dictionary) -> None:
        self.context, self.numbers = Context(dictionary), Numbers(dictionary.lexicon)

    def __call__(
        self, tokens: Tokens, words: Array, spans: pl.DataFrame, inside: Array
    ) -> pl.DataFrame:
        """One row per span, which comes in order with its term's columns.

        A span that states nothing, such as a risk or a piece of advice, has no assertion.
        """
        first, last = spans["first"].to_numpy(), spans["last"].to_numpy()
        colon = after(tokens.where(pl.col("form").is_in([":", "?"])))
        found = spans.with_columns(
            self.context(tokens, words, spans, inside),
            note=tokens.note[first],
            sentence=tokens.sentence[first],
            start_offset=tokens.start[first],
            end_offset=tokens.end[last],
            is_label=colon[last] | after(colon)[last],
        ).with_columns(pl.col("subject").fill_null("patient"))
        found = self._with_values(tokens, self._with_amounts(tokens, found))
        return found.with_columns(assertion=_assertion()).with_columns(
            time_attribute=_time_attribute(), cue=_cue()
        )

    def _with_amounts(self, tokens: Tokens, spans: pl.DataFrame) -> pl.DataFrame:
        """A number of drinks decides, unless the words call it heavy."""
        rows = (spans["drinking"] & spans["amount"].ne_missing("heavy")).arg_true()
        clauses = tokens.quote(*tokens.around(spans[rows], _TOKENS_AROUND_DRINKING))
        drinks = pl.Series(
            [drinks_per_day(self.numbers.plain(c)) for c in clauses], dtype=pl.Float64
        )
        spans = spans.with_columns(_spread(spans, rows, drinks.alias("drinks").to_frame()))
        counted = pl.col("drinks").is_not_null()
        return spans.with_columns(
            amount=pl.when(pl.col("drinks") >= HEAVY_PER_DAY)
            .then(pl.lit("heavy"))
            .when(counted)
            .then(pl.lit("light"))
            .otherwise("amount"),
            amount_cue=pl.when(counted)
            .then(pl.format("{} drinks a day", pl.col("drinks").round(1)))
            .otherwise("amount_cue"),
        )

    def _with_values(self, tokens: Tokens, spans: pl.DataFrame) -> pl.DataFrame:
        """Add `text`, which for a reading runs on to its number and unit."""
        rows = spans["measure"].is_not_null().arg_true()
        values = [
            readings.read(measure, tokens.texts[note][end : end + readings.LOOK_AHEAD])
            or (None,) * 4
            for measure, note, end in spans[rows]["measure", "note", "end_offset"].iter_rows()
        ]
        schema = {
            "length": pl.Int64,
            "number": pl.String,
            "unit": pl.String,
            "abnormal": pl.Boolean,
        }
        spans = spans.with_columns(_spread(spans, rows, pl.DataFrame(values, schema, orient="row")))
        spans = spans.with_columns(pl.col("end_offset") + pl.col("length").fill_null(0))
        places = spans["note", "start_offset", "end_offset"].iter_rows()
        text = pl.Series(
            [tokens.texts[note][start:end] for note, start, end in places], dtype=pl.String
        )
        rows = (spans["factor"] == "age").arg_true()
        ages = pl.DataFrame({"age": [self._age(one) for one in text[rows]]}, {"age": pl.String})
        spans = spans.with_columns(_spread(spans, rows, ages), text=text)
        # An age term with a value, as for "58M", gives the sex too.
        sexes = spans.drop_nulls(["age", "value"]).filter(factor="age")
        valued = pl.when(factor="age").then("age").otherwise(pl.coalesce("number", "value"))
        return pl.concat(
            [spans.with_columns(value=valued), sexes.with_columns(factor=pl.lit("sex"))]
        ).sort("first", maintain_order=True)

    def _age(self, text: str) -> str | None:
        """In whole years."""
        plain = self.numbers.plain(text)
        number = re.search(r"\d{1,3}", plain)
        if re.fullmatch(r"(?:\d|\d+\.\d+) ?[mf]", plain):
            return None
        if not number:
            return "0" if re.search("new|neonat|infant|baby|新生", plain) else None
        unit = re.search(r"(?<![a-z])(?:y|mo|w(?=e+k|k)|d(?=ay)|h(?=our))|[岁歲月天小]", plain)
        years = int(number[0]) // _UNITS_PER_YEAR.get(unit[0] if unit else "", 1)
        return str(years) if years <= 120 else None


def settle(mentions: pl.DataFrame) -> pl.DataFrame:
    """Keep the spans that state something. A relative's CVD becomes a family history."""
    family = (_FACTOR == "cvd") & (pl.col("subject") == "relative") & (_KIND != "drug")
    stated = mentions.filter(_SAID.is_not_null(), ~_LACKS_VALUE).with_columns(
        factor=pl.when(family).then(pl.lit("family_history_cvd")).otherwise(_FACTOR),
        kind=pl.when(family).then(pl.lit("statement")).otherwise(_KIND),
        subject=pl.when(factor="family_history_cvd").then(pl.lit("relative")).otherwise("subject"),
        time_attribute=pl.when(family).then(pl.lit("continuing")).otherwise("time_attribute"),
    )
    return _with_smoking_status(stated)


def _with_smoking_status(mentions: pl.DataFrame) -> pl.DataFrame:
    """Current, former or never, from all that the note says."""
    smoking = (_FACTOR == "smoking") & (_KIND == "statement")
    used, value = smoking & (_SAID == "present"), pl.col("value")
    given_up = used & (pl.col("time_attribute") == "before")

    def in_note(condition: pl.Expr) -> pl.Expr:
        return condition.fill_null(False).any().over("note", "subject")

    # "Smoked for twenty years" and "denies tobacco" together make a former smoker.
    former = in_note(given_up | (smoking & (_SAID == "absent"))) & ~in_note(
        used & (value == "current") & ~given_up
    )
    return mentions.with_columns(
        value=pl.when(~smoking)
        .then(value)
        .when(_SAID == "possible")
        .then(None)
        .when(~in_note(used))
        .then(pl.lit("never"))
        .when(former)
        .then(pl.lit("former"))
        .when(used)
        .then(pl.lit("current")),
        time_attribute=pl.when(used & former).then(pl.lit("before")).otherwise("time_attribute"),
    )


def _spread(spans: pl.DataFrame, rows: pl.Series, values: pl.DataFrame) -> pl.DataFrame:
    """`values` at `rows`, and nulls elsewhere."""
    source = pl.repeat(None, spans.height, dtype=pl.Int64, eager=True)
    return values.select(pl.all().gather(source.scatter(rows, np.arange(len(rows)))))


def _assertion() -> pl.Expr:
    amount, denied = pl.col("amount"), _SAID.eq_missing("absent")
    # In "Smoking: he does not smoke", the second mention answers the first.
    same = [pl.col(name) == pl.col(name).shift(-1) for name in ("factor", "kind", "sentence")]
    answered = pl.all_horizontal("is_label", _FACTOR.is_in(HABITS), *same).fill_null(False)
    silent = (
        (_SAID.eq_missing("hypothetical") & (_FACTOR != "age") & (_FACTOR != "sex"))
        | (pl.col("only_denied") & ~denied)
        | (pl.col("only_relative") & (pl.col("subject") != "relative"))
        | (pl.col("drinking") & amount.is_null() & ~denied)
        | _LACKS_VALUE
        | (answered & ~pl.col("drinking"))
    )
    return (
        pl.when(silent)
        .then(None)
        .when(pl.col("drinking") & (amount == "light"))
        .then(pl.lit("absent"))
        .when(pl.col("drinking") & (pl.col("drinks") >= HEAVY_PER_DAY))
        .then(pl.lit("present"))
        .when(_KIND == "reading")
        .then(pl.lit("present"))
        .otherwise(pl.coalesce("own_assertion", _SAID, pl.lit("present")))
    )


def _time_attribute() -> pl.Expr:
    """A disease goes on. A reading, a drug, a treatment or a habit belongs to a time."""
    given_up = _FACTOR.is_in(HABITS) & (pl.col("time") == "before") & (_SAID == "present")
    return pl.coalesce(
        "own_time",
        pl.when(_KIND != "statement")
        .then(pl.col("time").fill_null("during"))
        .when(given_up)
        .then("time")
        .otherwise(pl.lit("continuing")),
    )


def _cue() -> pl.Expr:
    """What made the mention other than a plain statement about the patient."""
    heard = pl.col("own_assertion").is_null() & (_KIND != "reading")
    cues = pl.concat_list(
        pl.when(heard, _SAID != "present").then("assertion_cue"),
        pl.when("drinking").then("amount_cue"),
        pl.when(pl.col("subject") != "patient").then("subject_cue"),
    )
    trimmed = cues.list.drop_nulls().list.eval(pl.element().str.strip_chars(" :,?：，("))
    return trimmed.list.unique(maintain_order=True).list.join("; ").replace("", None)
