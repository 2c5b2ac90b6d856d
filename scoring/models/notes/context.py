"""Assertion, subject and time of each mention, from the cues and the section around it."""

from collections.abc import Sequence
from typing import Literal, get_args

import polars as pl

from scoring.models.notes.lexicon import Cue, Entry, Lexicon, Matcher

ASPECTS = ("assertion", "subject", "time")
# In rising order of precedence.
Side = Literal["ahead", "behind"]
_LONGEST_HEADING = 5


def table_of(entries: Sequence[Entry]) -> pl.DataFrame:
    rows = [entry.model_dump(exclude={"phrases"}) for entry in entries]
    return pl.DataFrame(rows).with_columns(entry=pl.int_range(pl.len()))


class Reach:
    """The cues that decide one aspect from one side. Cues of other kinds may overlap them."""

    def __init__(self, cues: list[Cue], aspect: str, side: Side, traditional: str) -> None:
        chosen = [cue for cue in cues if getattr(cue, aspect) and getattr(cue, side)]
        self.aspect, self.side = aspect, side
        self.cues, self.find = table_of(chosen), Matcher(chosen, traditional)

    def cues_among(self, tokens: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
        """`tokens` is some whole sentences, with each token's place among all of them in `at`."""
        found = self.find(tokens)
        closes = tokens.select(
            pl.col("sentence").is_last_distinct()
            | pl.col("word").shift(-1).str.contains(r"^\W")
            | (pl.col("at") + 1).is_in(spans["first"].implode())
        ).to_series()
        return (
            located(found, tokens)
            .with_columns(
                first=tokens["at"].gather(found["first"]),
                last=tokens["at"].gather(found["last"]),
                closes=closes.gather(found["last"]),
            )
            .join(self.cues, on="entry", maintain_order="left")
            .filter(pl.col("closes") | ~pl.col("answer"))
        )

    def decide(self, spans: pl.DataFrame, cues: pl.DataFrame, heading_at: pl.Series) -> pl.Series:
        nearest = _nearest(spans, cues, self.side, "sentence")
        reaches = (pl.col("distance") <= pl.col(self.side)) & (pl.col("at") > heading_at)
        return nearest.select(pl.when(reaches).then(self.aspect)).to_series()


class Context:
    def __init__(self, lexicon: Lexicon) -> None:
        self.sections = table_of(lexicon.sections)
        self.find_headings = Matcher(lexicon.sections, lexicon.traditional)
        self.reaches = [
            Reach(lexicon.cues, aspect, side, lexicon.traditional)
            for aspect in ASPECTS
            for side in get_args(Side)
        ]

    def __call__(self, tokens: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
        """The ASPECTS of spans, which are in order, with null where the text does not say."""
        near = tokens.with_columns(at=pl.int_range(pl.len())).filter(
            pl.col("sentence").is_in(spans["sentence"].implode())
        )
        cues = {reach: reach.cues_among(near, spans) for reach in self.reaches}
        headings = self._headings(tokens, pl.concat(f["last"] for f in (spans, *cues.values())))
        section = _nearest(spans, headings, "ahead", "note")
        decided = {aspect: section[aspect] for aspect in ASPECTS}
        for reach, found in cues.items():
            said = reach.decide(spans, found, section["at"].fill_null(-1))
            decided[reach.aspect] = said.fill_null(decided[reach.aspect])
        return pl.DataFrame(decided)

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
        others = shapes.select(last=pl.col("other").arg_true().cast(pl.Int64)).with_columns(
            first="last"
        )
        headings = pl.concat([known, others.join(known, on="last", how="anti")], how="diagonal")
        return located(headings, tokens).sort("last")


def located(spans: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    return spans.with_columns(tokens.select("note", "sentence")[spans["first"]])


def _nearest(spans: pl.DataFrame, marks: pl.DataFrame, side: Side, within: str) -> pl.DataFrame:
    """For each span, the nearest mark that it lies on this side of, and how far off that is."""
    span_edge, mark_edge = ("first", "last") if side == "ahead" else ("last", "first")
    return (
        spans.select(within, edge=span_edge)
        .join_asof(
            marks.rename({mark_edge: "at"}),
            left_on="edge",
            right_on="at",
            by=within,
            strategy="backward" if side == "ahead" else "forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        .with_columns(distance=(pl.col("at") - pl.col("edge")).abs())
    )
