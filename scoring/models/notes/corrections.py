"""Notes whose mentions a reviewer has corrected, and what the tagger can learn from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from scoring.contract.factors import Span, checksum
from scoring.evaluation.logistic import Array
from scoring.models.notes.embedding import hashes
from scoring.models.notes.terms import Terms
from scoring.models.notes.tokens import Tokens, tokenize

_SPAN = pl.Struct(
    {name: pl.Int64 if name.endswith("offset") else pl.String for name in Span.model_fields}
)
# Each added mention is shown this often: half in its own sentence, and half among other words.
_REPEATS = 60
_SHOWN = pl.Schema(
    {"text": pl.String, "start_offset": pl.Int64, "end_offset": pl.Int64, "label": pl.Int64}
)


def still_valid(notes: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """The notes, with `spans`, whose text is still the one that was corrected."""
    joined = notes.join(corrections.drop("patient_id"), on="note_id", maintain_order="left")
    return joined.filter(
        pl.Series(map(checksum, joined["text"]), dtype=pl.String) == joined["checksum"]
    )


def spans_in(corrected: pl.DataFrame) -> pl.DataFrame:
    """One row per span, with the position of its `note`."""
    listed = corrected.select(pl.col("spans").str.json_decode(pl.List(_SPAN)))
    return listed.with_row_index("note").cast({"note": pl.Int64}).explode("spans").unnest("spans")


@dataclass(frozen=True)
class Corrections:
    notes: pl.DataFrame
    terms: Terms

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.notes["text"])

    @cached_property
    def spans(self) -> pl.DataFrame:
        """With `label`, `first` and `last`. A family history is tagged as the relative's CVD."""
        family = pl.col("factor") == "family_history_cvd"
        spans = spans_in(self.notes).with_columns(
            factor=pl.when(family).then(pl.lit("cvd")).otherwise("factor"),
            subject=pl.when(family).then(pl.lit("relative")).otherwise("subject"),
        )
        labels = self.terms.table[self.terms.first_plain :].select("factor", "kind", "label")
        labelled = spans.join(labels, on=["factor", "kind"], maintain_order="left")
        return _with_tokens(self.tokens, labelled)

    @cached_property
    def added(self) -> pl.DataFrame:
        """The spans that the lexicon lacks, or cuts otherwise."""
        matches = self.terms(self.tokens).matches.join(self.terms.table["entry", "factor"], "entry")
        # These get their value from the lexicon's term or from a number, which no span can teach.
        valued = (pl.col("kind") == "reading") | (pl.col("factor") == "sex")
        keys = ["first", "last", "factor"]
        return self.spans.filter(~valued).join(matches, keys, "anti", maintain_order="left")

    def taught_words(self) -> list[int]:
        """The hashes of the words in added spans."""
        places = self.added.select(pl.int_ranges("first", pl.col("last") + 1)).to_series().explode()
        return sorted(set(hashes(self.tokens.forms().gather(places)).tolist()))

    def taught_sentences(self, others: list[str], random: np.random.Generator) -> pl.DataFrame:
        """Short texts with one added mention each."""
        first, last = self.added["first"].to_numpy(), self.added["last"].to_numpy()
        low, high = self.tokens.around(self.added, 8)
        start, rows = self.tokens.start, []
        quoted = (self.tokens.quote(first, last), self.tokens.quote(low, high))
        for phrase, sentence, at, label in zip(
            *quoted, (start[first] - start[low]).tolist(), self.added["label"], strict=True
        ):
            for _ in range(_REPEATS // 2):
                lead, tail = (others[random.integers(len(others))] for _ in range(2))
                lead = " ".join([*lead.split()[-5:-1], ""])
                rows.append((sentence, at, at + len(phrase), label))
                rows.append((f"{lead}{phrase} {tail[:30]}", len(lead), len(lead + phrase), label))
        return pl.DataFrame(rows, _SHOWN, orient="row")

    @staticmethod
    def locate(tokens: Tokens, taught: pl.DataFrame) -> pl.DataFrame:
        """The mentions of `taught_sentences`, which are the first texts of `tokens`."""
        return _with_tokens(tokens, taught.with_columns(note=pl.int_range(pl.len())))


def _with_tokens(tokens: Tokens, spans: pl.DataFrame) -> pl.DataFrame:
    """Add the `first` and `last` token that each span's offsets touch."""

    def place(note: Array, offset: Array) -> Array:
        return np.asarray(note << 32 | offset)

    note, start, end = (spans[c].to_numpy() for c in ("note", "start_offset", "end_offset"))
    return spans.with_columns(
        first=place(tokens.note, tokens.end).searchsorted(place(note, start), "right"),
        last=place(tokens.note, tokens.start).searchsorted(place(note, end)) - 1,
    ).filter(pl.col("first") <= pl.col("last"))
