"""From tagged spans to mentions, with their offsets, context and values."""

import polars as pl

from scoring.models.notes.context import Context, located, table_of
from scoring.models.notes.lexicon import Lexicon


class Describer:
    def __init__(self, lexicon: Lexicon) -> None:
        self.terms = table_of(lexicon.terms).rename(
            {"assertion": "own_assertion", "time": "own_time"}
        )
        self.context = Context(lexicon)

    def __call__(self, texts: pl.Series, tokens: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
        """One row per span that is a mention, in order, with its note, entry and tokens."""
        spans = located(spans.sort("first"), tokens)
        factor, kind, said = pl.col("factor"), pl.col("kind"), pl.col("assertion")
        start, end = tokens["start"].gather(spans["first"]), tokens["end"].gather(spans["last"])
        return (
            spans.with_columns(self.context(tokens, spans))
            .with_columns(
                start_offset=start,
                end_offset=end,
                text=pl.Series(_excerpts(texts, spans["note"], start, end), dtype=pl.String),
            )
            .join(self.terms.drop_nulls("factor"), on="entry", maintain_order="left")
            .with_columns(
                assertion=pl.coalesce(
                    "own_assertion", pl.when(kind != "reading").then(said), pl.lit("present")
                ),
                subject=pl.col("subject").fill_null("patient"),
            )
            .filter(said != "hypothetical", ~pl.col("only_denied") | (said == "absent"))
            .with_columns(
                factor=pl.when(factor == "cvd", subject="relative")
                .then(pl.lit("family_history_cvd"))
                .otherwise(factor),
                time_attribute=_time_attribute(),
                value=pl.when(factor == "age").then(_age()).otherwise("value"),
            )
        )


def _excerpts(texts: pl.Series, notes: pl.Series, starts: pl.Series, ends: pl.Series) -> list[str]:
    # Python finds a code point at once, where Polars would walk the note for each mention.
    whole = texts.to_list()
    return [whole[note][start:end] for note, start, end in zip(notes, starts, ends, strict=True)]


def _time_attribute() -> pl.Expr:
    """A disease goes on. A reading, a drug or a habit belongs to a time."""
    habit = pl.col("factor").is_in(["smoking", "alcohol_abuse"])
    given_up = habit & (pl.col("time") == "before") & (pl.col("assertion") == "present")
    return pl.coalesce(
        "own_time",
        pl.when(pl.col("kind") != "statement")
        .then(pl.col("time").fill_null("during"))
        .when(given_up)
        .then("time")
        .otherwise(pl.lit("continuing")),
    )


def _age() -> pl.Expr:
    """In whole years."""
    text = pl.col("text").str.normalize("NFKC").str.to_lowercase()
    per_year = text.str.extract("(year|month|week|day)").replace_strict(
        {"month": 12, "week": 52, "day": 365}, default=1
    )
    number = text.str.extract("([0-9]{1,3})").cast(pl.Int32)
    return (number // per_year).cast(pl.String)
