"""The lexicon's form, and finding its phrases among tokens."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal, Self

import polars as pl
from pydantic import BaseModel

from scoring.models.notes.tokens import tokenize

Assertion = Literal["present", "possible", "absent"]
Time = Literal["before", "during", "after", "continuing", "none"]


class Entry(BaseModel, frozen=True, extra="forbid"):
    # "{a|b} c" stands for "a c" and "b c", and 0 for any number. Lower case matches any case.
    phrases: list[str]

    def spelled_out(self) -> list[str]:
        return [phrase for pattern in self.phrases for phrase in _expand(pattern)]


class Term(Entry, frozen=True):
    """Phrases that mention a factor or, with no factor, only look as if they do."""

    factor: str | None = None
    kind: Literal["statement", "reading", "drug", "treatment"] = "statement"
    # What the phrase says by itself, whatever stands around it.
    assertion: Assertion | None = None
    time: Time | None = None
    value: str | None = None
    # "No alcohol" rules out abuse, but "alcohol" alone does not state it.
    only_denied: bool = False


class Cue(Entry, frozen=True):
    """Phrases that decide the assertion, subject or time of the mentions near them."""

    assertion: Assertion | Literal["hypothetical"] | None = None
    subject: Literal["patient", "relative", "other"] | None = None
    time: Time | None = None
    # How many tokens it reaches within its sentence.
    ahead: int = 0
    behind: int = 0
    # It counts only as a whole answer: "Diabetes: no", but not "Diabetes: no complications".
    answer: bool = False


class Section(Entry, frozen=True):
    """Headings, with what holds under them unless a cue says otherwise."""

    assertion: Literal["possible", "hypothetical"] | None = None
    subject: Literal["relative"] | None = None
    time: Time | None = None


class Lexicon(BaseModel, frozen=True, extra="forbid"):
    terms: list[Term]
    cues: list[Cue]
    sections: list[Section]
    # Pairs of a traditional character and the simplified one that the phrases use.
    traditional: str

    @classmethod
    def shipped(cls) -> Self:
        parts = (files(__package__) / name for name in ("terms.toml", "context.toml"))
        return cls(**tomllib.loads("\n".join(part.read_text(encoding="utf-8") for part in parts)))


class Matcher:
    """Finds some entries' phrases by walking a trie from every token at once."""

    def __init__(self, entries: Sequence[Entry], traditional: str) -> None:
        owners = [
            (at, phrase) for at, entry in enumerate(entries) for phrase in entry.spelled_out()
        ]
        tokens = tokenize(pl.Series([phrase for _, phrase in owners]))
        phrases = tokens.group_by("note", maintain_order=True).agg("form")
        self.words = {form: at for at, form in enumerate(tokens["form"].unique().sort(), start=1)}
        self.width = len(self.words) + 1
        steps: dict[int, int] = {}
        endings: dict[int, int] = {}
        for number, forms in phrases.iter_rows():
            node = 0
            for form in forms:
                node = steps.setdefault(node * self.width + self.words[form], len(steps) + 1)
            endings[node] = owners[number][0]
        self.steps = pl.DataFrame(
            [(step, node, endings.get(node)) for step, node in steps.items()],
            schema=dict.fromkeys(("step", "node", "entry"), pl.Int64),
            orient="row",
        )
        self.words |= {
            old: self.words[new]
            for old, new in map(tuple, traditional.split())
            if new in self.words
        }

    def __call__(self, tokens: pl.DataFrame) -> pl.DataFrame:
        """`entry`, `first` and `last` token of each match. Of two that overlap, the earlier
        wins, and then the longer."""
        forms = tokens["form"].unique()
        known = [self.words.get(form) or self.words.get(form.lower(), 0) for form in forms]
        words = pl.Series(known, dtype=pl.Int64).gather(
            tokens["form"].cast(pl.Enum(forms)).to_physical()
        )
        # A phrase may end on a sentence's last token, and never runs into the next sentence.
        continues = (tokens["sentence"] == tokens["sentence"].shift(-1)).fill_null(False)
        starts = (words > 0).arg_true().cast(pl.Int64)
        walks = pl.DataFrame({"first": starts, "last": starts}).with_columns(
            node=pl.lit(0, pl.Int64)
        )
        found = []
        while True:
            step = pl.col("node") * self.width + words.gather(walks["last"])
            walks = walks.select("first", "last", step=step).join(self.steps, on="step")
            found.append(walks.drop_nulls("entry").select("entry", "first", "last"))
            walks = walks.filter(continues.gather(walks["last"])).with_columns(pl.col("last") + 1)
            if walks.is_empty():
                return _without_overlaps(pl.concat(found))


def _without_overlaps(matches: pl.DataFrame) -> pl.DataFrame:
    ordered = matches.sort("first", "last", descending=[False, True])
    kept, reached = [], -1
    for row, (first, last) in enumerate(ordered.select("first", "last").iter_rows()):
        if first > reached:
            kept.append(row)
            reached = last
    return ordered[kept]


def _expand(pattern: str) -> list[str]:
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if choice is None:
        return [pattern]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return [
        phrase for option in choice[1].split("|") for phrase in _expand(before + option + after)
    ]
