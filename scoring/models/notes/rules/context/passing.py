r"""Diseases that a note names only in passing.

ConText takes a mention for the patient's unless a cue says otherwise, and the ways to merely name a
disease are endless. So a name counts only if something else in the note bears it out, when it lies
deep in a sentence that speaks of how things are, and no word such as "she", "history" or "showed"
ties it to the patient. A want of ties is not enough, since clinicians leave the patient unnamed:
"Here for a check of the feet in diabetes".

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> named = "A new poster in the waiting room is about gout and diabetes."
>>> notes = [named, f"{named} Takes metformin.", "She came in to talk about gout and diabetes."]
>>> Rules(Lexicon.shipped())(pl.Series(notes)).filter(text="diabetes")["note"].to_list()
[1, 2]
"""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.context import ties
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

# In tokens on either side, and in characters up to the line that leads in to a list.
_REACH = 60
_REACH_TO_LEAD_IN = 400
# Under these headings, whatever is named is the patient's.
_SECTIONS_OF_FACT = ["past_history", "social_history", "risk_factors", "examination", "course"]

_BEFORE = pl.col("before")
_AFTER = pl.col("after")
_AFFIRMED = (
    (pl.coalesce("own_assertion", "assertion").fill_null("present") == "present")
    & (pl.col("subject").fill_null("patient") == "patient")
    & ~pl.any_horizontal("only_denied", "only_relative", "drinking")
    & pl.col("value").ne_missing("unspecified")
    & (pl.col("kind") != "reading")
)
_BY_DEFAULT = (
    _AFFIRMED
    & pl.all_horizontal(pl.col("own_assertion", "answer").is_null())
    & (pl.col("kind") == "statement")
    & ~pl.col("section").is_in(_SECTIONS_OF_FACT).fill_null(False)
    # It is mostly a finding in a report, whose sentences name nobody.
    & (pl.col("factor") != "atherosclerosis")
)
_TIED = (
    _BEFORE.str.contains(ties.BEFORE)
    | _AFTER.str.contains(ties.AFTER)
    | pl.concat_str(_BEFORE, "words").str.contains(ties.DESCRIBED)
)
_IN_GENERAL = (
    (_BEFORE.str.contains(ties.RUN_OF_WORDS) & _BEFORE.str.contains(ties.HOW_THINGS_ARE))
    | _BEFORE.str.contains(ties.HOW_THINGS_ARE_IN_CHINESE)
    | (_AFTER.str.contains(ties.EXPLAINS) & ~_BEFORE.str.contains(r"\w \w"))
)


def without_passing_mentions(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Such a span becomes hypothetical, unless another affirms its factor, as a drug does."""
    rows = spans.select(_BY_DEFAULT).to_series().arg_true()
    looks = _sentences(spans[rows], tokens).select(passing=_IN_GENERAL & ~_TIED)
    note = tokens.note[spans["first"].to_numpy()]
    looked_at = with_columns_at(spans, rows, looks)
    looked_at = looked_at.with_columns(pl.col("passing").fill_null(False), note=note)
    borne_out = (_AFFIRMED & ~pl.col("passing")).any().over("note", "factor")
    hypothetical = pl.when("passing", ~borne_out).then(pl.lit("hypothetical"))
    return spans.with_columns(looked_at.select(assertion=hypothetical.otherwise("assertion")))


def _sentences(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Each span's `words`, and its sentence `before` and `after`. An item's has its lead-in."""
    first, last = edges(spans)
    low, high = tokens.around(spans, _REACH)
    note, start, end = tokens.note[first], tokens.plain_start[first], tokens.plain_end[last]
    above = tokens.plain_excerpts(note, (start - _REACH_TO_LEAD_IN).clip(0), start)
    lead_in = above.str.extract(ties.LEAD_IN).fill_null("")
    return pl.DataFrame(
        {
            "before": lead_in + tokens.plain_excerpts(note, tokens.plain_start[low], start),
            "words": tokens.read(first, last),
            "after": tokens.plain_excerpts(note, end, tokens.plain_end[high]),
        }
    ).select(pl.all().str.to_lowercase())
