"""Whom a "he" or a "she" stands for, where the cues alone would take the wrong person.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> notes = ["Her father died. He had diabetes.", "His father died. He has diabetes."]
>>> Rules(Lexicon.shipped())(pl.Series(notes))["subject"].to_list()
['relative', 'patient']
"""

import re

import numpy as np
import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.patterns import KIN
from scoring.models.notes.text.arrays import before
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import BLANK_LINE, FORM, Tokens

_MEN = "(?:grand)?father|dad|brother|son|uncle"
_WOMEN = "(?:grand)?mother|mom|mum|sister|daughter|aunt"
# The dead have a cause of death, and a patient has none.
_DEAD = rf"(?P<relative>{_MEN}|{_WOMEN})\b.{{0,20}}(?:died|deceased|passed)"
# By the word that opens a sentence, who must be the subject of the one before.
_EARLIER_SUBJECTS = {
    word: re.compile(rf"(?i)(?:^|: *)(?:{person})\b(?!.*\b(?:patient|pt)\b)")
    for word, person in {
        "he": rf"(?:.* )?her (?:\w+ )?(?P<relative>{_MEN})|(?:.* her |her )?husband",
        "she": rf"(?:.* )?his (?:\w+ )?(?P<relative>{_WOMEN})|(?:.* his |his )?wife",
        "both": r".*\b(?P<relative>parents|brothers|sisters|uncles|aunts|grandparents)",
        "cause": rf"(?:his |her )?{_DEAD}",
    }.items()
}
# Whatever the patient's sex, the past tense goes on about the dead: "Dad died. He had CHF".
_JUST_DIED = {
    word: re.compile(rf"(?i)\b(?P<relative>{people})\b.{{0,20}}(?:died|deceased|passed)[^,]*$")
    for word, people in {"he": _MEN, "she": _WOMEN}.items()
}
# An informant's "he" is the patient's own.
_REPORTS = re.compile(
    r"(?i)\b(?:says|said|states|reports|notes|noticed|brought|brings|called|present)\b"
)
_SOMEONE_ELSE = re.compile(r"\b(?:he|she|his|her|patient|pt)\b")
_MAX_TOKENS = 60
# A relative's label, and then only items: no other label, and nobody who might be the patient.
_RELATIVES_ENTRY = re.compile(
    rf"(?:^|[.。\n] *){KIN}(?: ha[sd])?[:：](?:(?!{_SOMEONE_ELSE.pattern}|患者|本人)[^.。:：\n])*$",
    re.IGNORECASE,
)
# In characters.
_MAX_ENTRY = 160
_MAX_POSSESSIVE = 30


def with_pronouns(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Give a `subject` to the spans that have none, and whose sentence opens with such a word."""
    sentence = tokens.sentence[spans["first"].to_numpy()]
    opening = tokens.sentence.searchsorted(sentence)
    points_back = tokens.where(FORM.str.to_lowercase().is_in(list(_EARLIER_SUBJECTS)))[opening]
    rows = np.flatnonzero(
        points_back & (tokens.breaks[opening] < BLANK_LINE) & spans["subject"].is_null().to_numpy()
    )
    start = opening[rows]
    earlier_start = np.maximum(
        tokens.sentence.searchsorted(sentence[rows] - 1), start - _MAX_TOKENS
    )
    own = tokens.read(start, spans["first"].to_numpy()[rows])
    pairs = zip(own, tokens.read(earlier_start, start - 1), strict=True)
    people = pl.Series("person", [_person(*pair) for pair in pairs], pl.String)
    found = with_columns_at(spans, pl.Series(rows), people.to_frame())
    return found.with_columns(subject=pl.coalesce("subject", "person")).drop("person")


def with_labelled_relatives(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """A semicolon ends a cue's sentence, but not the entry "Mother: asthma; diabetes"."""
    first = spans["first"].to_numpy()
    opening = tokens.sentence.searchsorted(tokens.sentence[first])
    goes_on = before(tokens.where(FORM == ";"))[opening]
    rows = np.flatnonzero(goes_on & spans["subject"].is_null().to_numpy())
    end = tokens.plain_start[first[rows]]
    preceding = tokens.plain_excerpts(tokens.note[first[rows]], (end - _MAX_ENTRY).clip(0), end)
    in_entry = [bool(_RELATIVES_ENTRY.search(text)) for text in preceding]
    owned = np.zeros(spans.height, dtype=bool)
    owned[rows] = in_entry
    relative = pl.when(pl.Series(owned)).then(pl.lit("relative"))
    return spans.with_columns(subject=relative.otherwise("subject"))


def with_possessives(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """In "Mom is worried about his obesity", the word "his" cannot be the relative's."""
    rows = spans["subject"].is_in(["relative", "other"]).arg_true()
    first, _ = edges(spans[rows])
    start = tokens.plain_start[first]
    words = tokens.plain_excerpts(tokens.note[first], (start - _MAX_POSSESSIVE).clip(0), start)
    looks = pl.DataFrame({"words": words, "person": spans["subject_cue"][rows]})
    contradicts = [
        pl.col("person").str.contains(rf"(?i)\b(?:{people})$")
        & pl.col("words").str.contains(rf"(?i)\b{possessive} (?:type \S+ )?$")
        for people, possessive in ((f"{_WOMEN}|wife", "his"), (f"{_MEN}|husband", "her"))
    ]
    found = with_columns_at(spans, rows, looks.select(own=pl.any_horizontal(contradicts)))
    patient = pl.when("own").then(pl.lit("patient"))
    return found.with_columns(subject=patient.otherwise("subject")).drop("own")


def _person(own: str, earlier: str) -> str | None:
    """`own` is the mention's sentence, as far as the mention."""
    word, _, rest = re.sub(r"\W+", " ", own.lower()).partition(" ")
    pattern = _EARLIER_SUBJECTS.get(word)
    found = pattern and pattern.search(earlier)
    if not found and word in _JUST_DIED and rest.startswith(("had ", "also had ")):
        found = _JUST_DIED[word].search(earlier)
    if not found or _REPORTS.search(f"{earlier} {rest}") or _SOMEONE_ELSE.search(rest):
        return None
    return "relative" if found["relative"] else "other"
