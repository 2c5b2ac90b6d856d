"""Assertion, subject, time and amount of each mention, from the cues and the section around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import polars as pl

from scoring.contract.factors import Factor
from scoring.evaluation.logistic import Array
from scoring.models.notes.lexicon import Cue, Section
from scoring.models.notes.matching import Dictionary, Matcher, in_sentences
from scoring.models.notes.sections import Headings
from scoring.models.notes.tokens import Tokens, after, before, changes, latest

ASPECTS = ("assertion", "subject", "time", "amount")
FACTORS: tuple[str, ...] = get_args(Factor)
# In rising order of precedence.
Side = Literal["ahead", "behind"]
# A cue that falls short, or speaks of another factor, hands on to the next nearest.
_CUES_TRIED = 6
_LONGEST_ITEM = 8


@dataclass(frozen=True)
class Layout:
    """The stretches that a cue can be held within. Each array has a value per token."""

    # Rows: clause, sentence and note.
    stretches: Array
    # Where the open bracket around the token is, or 0.
    bracket: Array
    # Tokens since the last separator, and how many items so far were too long for a list.
    into_item: Array
    long_items: Array
    closes_answer: Array
    # Which side each tick or sign faces: "(+) HTN (-) DM", or "HTN (+) DM (-)".
    faces: dict[Side, Array]

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        form, opens = pl.col("form"), changes(tokens.sentence)
        opened = latest(tokens.where(form == "("))
        closed = latest(opens | before(tokens.where(form == ")")))
        separates = tokens.where(form.str.to_lowercase().is_in([",", "、", "/", "or", "and"]))
        into_item = np.arange(len(tokens)) - latest(separates | opens)
        clause = (opens | before(tokens.where(form == ","))).cumsum()
        closes = ~after(~opens & tokens.where(form.str.contains(r"^\w")))
        signs = np.flatnonzero(tokens.where(form.str.contains(r"^(?:[(\[].+|[☐□☑☒■])$")))
        sentence = tokens.sentence[signs]
        trails = closes[signs[sentence.searchsorted(sentence, "right") - 1]]
        faces: dict[Side, Array] = {side: np.ones(len(tokens), bool) for side in get_args(Side)}
        faces["ahead"][signs], faces["behind"][signs] = ~trails, trails
        return cls(
            stretches=np.stack([clause, tokens.sentence, tokens.note]),
            bracket=opened * (opened >= closed),
            into_item=into_item,
            long_items=(into_item == _LONGEST_ITEM).cumsum(),
            closes_answer=closes,
            faces=faces,
        )


def _speaks_of(entries: Sequence[Cue | Section]) -> Array:
    """[entry, factor]"""
    return np.array([[not e.factors or f in e.factors for f in FACTORS] for e in entries])


class Reach:
    """The cues that decide one aspect from one side. Cues of other kinds may overlap them."""

    def __init__(self, dictionary: Dictionary, aspect: str, side: Side) -> None:
        cues = [c for c in dictionary.lexicon.cues if getattr(c, aspect) and getattr(c, side)]
        self.aspect, self.side = aspect, side
        # Cues for some factors alone must not hide the general ones, so each sort has a matcher.
        self.matchers = [
            Matcher(dictionary, [cue.phrases if cue.factors == factors else [] for cue in cues])
            for factors in map(list, dict.fromkeys(tuple(cue.factors) for cue in cues))
        ]
        self.says = pl.Series([getattr(cue, aspect) for cue in cues]).replace("open", None)
        self.yields = np.array(
            [[far.firm and far.assertion in near.yields_to for far in cues] for near in cues]
        )
        self.tokens = np.array([getattr(cue, side) for cue in cues])
        self.stretch = np.array([("clause", "sentence", "note").index(c.within) for c in cues])
        self.lists = np.array([cue.lists for cue in cues])
        self.answer = np.array([cue.answer for cue in cues])
        self.speaks_of = _speaks_of(cues)

    def find(self, tokens: Tokens, words: Array, among: Array) -> pl.DataFrame:
        found = pl.concat(matcher(tokens, words, among) for matcher in self.matchers)
        return found.sort("first", "last", maintain_order=True)

    def nearest(self, spans: pl.DataFrame, cues: pl.DataFrame, layout: Layout) -> pl.DataFrame:
        """For each span, the row of the nearest cue that reaches it, or nulls."""
        first, last, factor, floor, ceiling = (
            spans[name].to_numpy() for name in ("first", "last", "factor_at", "floor", "ceiling")
        )
        entries, starts, ends = (cues[name].to_numpy() for name in ("entry", "first", "last"))
        ahead = self.side == "ahead"
        nearest = starts.searchsorted(first) - 1 if ahead else starts.searchsorted(last)
        chosen = np.full(spans.height, -1)
        for step in reversed(range(_CUES_TRIED if cues.height else 0)):
            at = (nearest + (-step if ahead else step)).clip(0, cues.height - 1)
            entry, start, end = entries[at], starts[at], ends[at]
            reach, stretch = self.tokens[entry], self.stretch[entry]
            if ahead:
                beyond = np.minimum(end + reach, first)
                listed = self.lists[entry] & (layout.into_item[first] <= 4)
                listed &= layout.long_items[first] == layout.long_items[beyond]
                reaches = (start < first) & (start >= floor) & ((first - end <= reach) | listed)
                reaches &= (layout.bracket[end] == 0) | (
                    layout.bracket[end] == layout.bracket[first]
                )
                edge = end
            else:
                reaches = (end > last) & (start < ceiling) & (start - last <= reach)
                edge = start
            reaches &= layout.stretches[stretch, edge] == layout.stretches[stretch, first]
            reaches &= ~(self.yields[entry, entries[chosen]] & (chosen >= 0))
            chosen = np.where(reaches & self.speaks_of[entry, factor], at, chosen)
        return cues.select(pl.all().gather(pl.Series(chosen).replace(-1, None)))


class Context:
    def __init__(self, dictionary: Dictionary) -> None:
        sections = dictionary.lexicon.sections
        self.headings = Headings(dictionary)
        self.sections = pl.DataFrame(
            [section.model_dump(exclude={"phrases", "factors"}) for section in sections]
        ).cast(pl.String)
        self.speaks_of = _speaks_of(sections)
        self.reaches = [
            Reach(dictionary, aspect, side) for aspect in ASPECTS for side in get_args(Side)
        ]

    def __call__(
        self, tokens: Tokens, words: Array, spans: pl.DataFrame, inside: Array
    ) -> pl.DataFrame:
        """Each span's `section` and ASPECTS, and the cue for each: null where the text is silent.

        `inside` marks the tokens of terms, which are no cues: the "non" of "non-smoker".
        """
        layout, first = Layout.of(tokens), spans["first"].to_numpy()
        near = in_sentences(tokens, first, following=True)
        colon = tokens.where(pl.col("form").is_in([":", "?"]))
        term_follows, cues = after(inside), {}
        for reach in self.reaches:
            found = reach.find(tokens, words, near)
            entry, start, end = (found[name].to_numpy() for name in found.columns)
            own = inside[start] & inside[end] & (reach.aspect != "time")
            heard = ~own & layout.faces[reach.side][end]
            # The next question may follow on the same line: "Diabetes: no  Asthma: yes".
            closes = layout.closes_answer[end] | (colon[start] & term_follows[end])
            cues[reach] = found.filter(heard & (closes | ~reach.answer[entry]))
        entries = inside.copy()
        for reach, found in cues.items():
            entries[found["last"]] |= reach.aspect == "subject"
        headed = self.headings.above(tokens, words, entries, first)
        factor = spans["factor"].cast(pl.Enum(FACTORS)).to_physical().cast(pl.Int64)
        spans = spans.with_columns(headed.select("floor", "ceiling"), factor_at=factor)

        section = self.sections.select(pl.all().gather(headed["entry"]))
        applies = pl.Series(self.speaks_of[headed["entry"].fill_null(0), factor])
        deciding = {}
        for aspect in ASPECTS:
            said = pl.when(applies).then(aspect) if aspect in section else pl.lit(None, pl.String)
            deciding[aspect] = headed.select("first", "last").with_columns(
                section.with_columns(says=said)["says"]
            )
        for reach, found in cues.items():
            cue = reach.nearest(spans, found, layout)
            cue = cue.select("first", "last", says=reach.says.gather(cue["entry"]))
            decides = cue["says"].is_not_null()
            deciding[reach.aspect] = pl.DataFrame(
                [cue[name].zip_with(decides, deciding[reach.aspect][name]) for name in cue.columns]
            )
        return pl.DataFrame(
            {
                "section": section["name"].zip_with(headed["entry"].is_not_null(), headed["name"]),
                **{aspect: by["says"] for aspect, by in deciding.items()},
                **{f"{aspect}_cue": _quote(tokens, by) for aspect, by in deciding.items()},
            }
        )


def _quote(tokens: Tokens, cues: pl.DataFrame) -> pl.Series:
    rows = cues["says"].is_not_null().arg_true()
    quoted = tokens.quote(cues["first"][rows].to_numpy(), cues["last"][rows].to_numpy())
    return pl.repeat(None, cues.height, dtype=pl.String, eager=True).scatter(rows, quoted)
