"""Notes whose mentions a reviewer has corrected, and what the tagger can learn from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import polars as pl

from scoring.contract.vocabulary.factors import Measure, Span, checksum
from scoring.evaluation.logistic import Array
from scoring.models.common.seeding import at_most
from scoring.models.notes.rules.terms import Terms
from scoring.models.notes.tagger.embedding import hashes
from scoring.models.notes.text.spans import edges, in_spans
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens

_SPAN = pl.Struct(
    {name: pl.Int64 if name.endswith("offset") else pl.String for name in Span.model_fields}
)
_EXAMPLE = pl.Schema(
    {"text": pl.String, "start_offset": pl.Int64, "end_offset": pl.Int64, "label": pl.Int64}
)
# Each added mention is shown this often in its own sentence, and as often among other words.
_REPEATS = 30
_MAX_PHRASES = 300
_OWN_TOKENS_AROUND = 8
_OTHER_WORDS_BEFORE = 4
_OTHER_CHARACTERS_AFTER = 30
_OFFSET_BITS = 32


def still_valid(notes: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """The notes, with `spans`, whose text is still the one that was corrected."""
    joined = notes.join(corrections.drop("patient_id"), on="note_id", maintain_order="left")
    current = pl.Series(map(checksum, joined["text"]), dtype=pl.String)
    return joined.filter(current == joined["checksum"])


def as_spans(mentions: pl.DataFrame) -> pl.DataFrame:
    """Mentions with the columns of a `Span`, which a reviewer starts from."""
    offered = pl.col("measure").is_in(get_args(Measure))
    return mentions.with_columns(
        sex=pl.when(factor="sex").then("value"), measure=pl.when(offered).then("measure")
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
        labels = self.terms.table[self.terms.first_generic :].select("factor", "kind", "label")
        labelled = spans.join(labels, on=["factor", "kind"], maintain_order="left")
        return with_tokens(labelled, self.tokens)

    def lacking(self, matches: pl.DataFrame) -> pl.DataFrame:
        """The spans that some matches lack, or cut otherwise."""
        matches = matches.join(self.terms.table["entry", "factor", "kind"], "entry")
        # The match of a reading is its name alone, and that of an age may state a sex as well.
        end = pl.when(pl.col("kind") != "reading").then("last").otherwise(-1)
        factor = pl.col("factor").replace("sex", "age")
        keys = [pl.col("first"), end, factor]
        return self.spans.join(matches, on=keys, how="anti", maintain_order="left")

    def added(self, matches: pl.DataFrame) -> pl.DataFrame:
        """Those of the `lacking` spans that the tagger can learn with no term to give a value."""
        return self.lacking(matches).remove(
            (pl.col("kind") == "reading") | (pl.col("factor") == "sex")
        )

    def words_of(self, spans: pl.DataFrame) -> list[int]:
        """The hashes of the words in some spans."""
        places = np.flatnonzero(in_spans(spans, len(self.tokens)))
        return sorted(set(hashes(self.tokens.forms().gather(places)).tolist()))

    def examples(self, other_sentences: list[str], random: np.random.Generator) -> pl.DataFrame:
        """Short texts with one mention each that the lexicon lacks, at its offsets."""
        if self.notes.is_empty():
            return _EXAMPLE.to_frame()
        added = self.added(self.terms(self.tokens).matches)
        added = added.filter(self.tokens.quote(*edges(added)).is_first_distinct())
        added = at_most(added, _MAX_PHRASES, random)
        first, last = edges(added)
        low, high = self.tokens.around(added, _OWN_TOKENS_AROUND)
        mentions = zip(
            self.tokens.quote(first, last),
            self.tokens.quote(low, high),
            (self.tokens.start[first] - self.tokens.start[low]).tolist(),
            added["label"],
            strict=True,
        )
        rows = []
        for phrase, own_sentence, offset, label in mentions:
            for _ in range(_REPEATS):
                rows.append((own_sentence, offset, offset + len(phrase), label))
                lead, tail = _other_words(other_sentences, random)
                rows.append((lead + phrase + tail, len(lead), len(lead + phrase), label))
        return pl.DataFrame(rows, _EXAMPLE, orient="row")


def _other_words(sentences: list[str], random: np.random.Generator) -> tuple[str, str]:
    """The end of one sentence, less its full stop, and the start of another."""
    one = sentences[random.integers(len(sentences))]
    another = sentences[random.integers(len(sentences))]
    words = one.split()[:-1]
    lead = "".join(f"{word} " for word in words[-_OTHER_WORDS_BEFORE:])
    return lead, f" {another[:_OTHER_CHARACTERS_AFTER]}"


def with_tokens(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Add the `first` and `last` token that each span's offsets touch, or drop it if none."""

    def in_batch(note: Array, offset: Array) -> Array:
        """One number that rises through all the notes."""
        return np.asarray(note << _OFFSET_BITS | offset)

    note = spans["note"].to_numpy()
    span_starts = in_batch(note, spans["start_offset"].to_numpy())
    span_ends = in_batch(note, spans["end_offset"].to_numpy())
    return spans.with_columns(
        first=in_batch(tokens.note, tokens.end).searchsorted(span_starts, "right"),
        last=in_batch(tokens.note, tokens.start).searchsorted(span_ends) - 1,
    ).filter(pl.col("first") <= pl.col("last"))
