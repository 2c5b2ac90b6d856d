"""Assertion, subject and time of each mention, from the cues and the section around it."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from scoring.models.notes.lexicon import Entry, Lexicon, Matcher

ASPECTS = ("assertion", "subject", "time")
_LONGEST_HEADING = 5


def table_of(entries: Sequence[Entry]) -> pl.DataFrame:
    rows = [entry.model_dump(exclude={"phrases"}) for entry in entries]
    return pl.DataFrame(rows).with_columns(entry=pl.int_range(pl.len()))


class Context:
    def __init__(self, lexicon: Lexicon) -> None:
        self.cues, self.sections = table_of(lexicon.cues), table_of(lexicon.sections)
        self.find_cues = Matcher(lexicon.cues, lexicon.traditional)
        self.find_headings = Matcher(lexicon.sections, lexicon.traditional)

    def __call__(self, tokens: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
        """The ASPECTS of spans, which are in order, with null where the text does not say."""
        cues = located(self.find_cues(tokens), tokens).join(self.cues, on="entry").sort("first")
        headings = self._headings(tokens, pl.concat(f["last"] for f in (spans, cues)))
        under = _nearest(spans, headings, "first", "last", "note", "backward")
        since_heading = pl.col("at") > under["at"].fill_null(-1)
        decided = {}
        for aspect in ASPECTS:
            saying = cues.drop_nulls(aspect)
            before = _nearest(spans, saying.filter(pl.col("ahead") > 0), "first", "last")
            behind = _nearest(
                spans, saying.filter(pl.col("behind") > 0), "last", "first", way="forward"
            )
            ahead_of = pl.when(since_heading, pl.col("distance") <= pl.col("ahead")).then(aspect)
            behind_of = pl.when(pl.col("distance") <= pl.col("behind")).then(aspect)
            decided[aspect] = pl.coalesce(
                behind.select(behind_of).to_series(),
                before.select(ahead_of).to_series(),
                under[aspect],
            )
        return pl.select(**decided)

    def _headings(self, tokens: pl.DataFrame, meaningful: pl.Series) -> pl.DataFrame:
        """Known headings, and other words before a colon that are set like a heading."""
        word, at = pl.col("word"), pl.int_range(pl.len())
        colon = (word.shift(-1) == ":").fill_null(False)
        into_line = at - pl.when("opens_line").then(at).forward_fill()
        shapes = tokens.select(
            closes=colon | (word.shift(-1) == "/").fill_null(False),
            closes_line=pl.col("opens_line").shift(-1, fill_value=True),
            # "Mother:" and "HTN:" are entries within a section.
            other=colon
            & ~at.is_in(meaningful.implode())
            & (word.str.contains(r"^[A-Z]{3}") | (into_line < _LONGEST_HEADING)),
        )
        known = self.find_headings(tokens)
        ends = shapes[known["last"]]
        alone = tokens["opens_line"].gather(known["first"]) & ends["closes_line"]
        known = known.filter(ends["closes"] | alone).join(self.sections, on="entry")
        others = shapes.select(last=pl.arg_where("other").cast(pl.Int64)).with_columns(first="last")
        headings = pl.concat([known, others.join(known, on="last", how="anti")], how="diagonal")
        return located(headings, tokens).sort("last")


def located(spans: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    return spans.with_columns(tokens.select("note", "sentence")[spans["first"]])


def _nearest(
    spans: pl.DataFrame,
    marks: pl.DataFrame,
    span_edge: str,
    mark_edge: str,
    within: str = "sentence",
    way: Literal["backward", "forward"] = "backward",
) -> pl.DataFrame:
    """For each span, the nearest mark in one direction, with its place and distance in tokens."""
    return (
        spans.select(within, edge=span_edge)
        .join_asof(
            marks.rename({mark_edge: "at"}),
            left_on="edge",
            right_on="at",
            by=within,
            strategy=way,
            allow_exact_matches=False,
            check_sortedness=False,
        )
        .with_columns(distance=(pl.col("at") - pl.col("edge")).abs())
    )
