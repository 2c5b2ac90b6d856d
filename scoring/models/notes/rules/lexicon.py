"""The lexicon's form. Its contents are in phrases/, and a site can add to them.

A model version stores its lexicon under these field names, and sites write them in their own files.
"""

import re
import tomllib
from importlib.resources import files
from itertools import product
from math import prod
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from scoring.contract.vocabulary.factors import Assertion, Factor, Kind, Subject, Time
from scoring.errors import NightroundsError
from scoring.models.notes.rules.values.scales import MEASURES

MAX_PHRASES_PER_PATTERN = 5000
# A list of words may name another. One that names itself is stopped here.
_MAX_LIST_DEPTH = 5

_CHOICE = r"\{[^{}]*\}"
_LIST_NAME = r"<\w+>"


class Entry(BaseModel, frozen=True, extra="forbid"):
    # "{a|b} c" stands for "a c" and "b c", <name> for a list in `words`, and 0 for any number.
    # Lower case matches any case.
    phrases: list[str]


class Term(Entry, frozen=True):
    """Phrases that mention a factor or, with no factor, only look as if they do."""

    factor: Factor | None = None
    kind: Kind = "statement"
    # What the phrase says by itself, whatever stands around it.
    assertion: Assertion | None = None
    time: Time | None = None
    value: str | None = None
    # For a reading: the name of what the number after the phrase measures.
    measure: str | None = None
    # "No kidney disease" rules the factor out, but "kidney disease" does not state it.
    only_denied: bool = False
    # "Bypass" says enough of a relative, and too little of the patient.
    only_relative: bool = False
    # Names drinking, which the amount or the words around it make abuse or not.
    drinking: bool = False
    # Phrases of which one must, or none may, stand within so many tokens in the same sentence.
    needs: list[str] = Field(default_factory=list)
    unless: list[str] = Field(default_factory=list)
    within: int = 30
    # Phrases of which none may stand anywhere in the note.
    unless_in_note: list[str] = Field(default_factory=list)
    # Where those conditions fail, its phrases are read as the term just above it.
    falls_back: bool = False
    # It counts only soon after another mention of its factor: "20 a day", after "smokes".
    continues: bool = False
    # It counts only at the start of a sentence, or after such words as "a" and "patient:".
    leading: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.kind == "reading") != (self.measure in MEASURES):
            raise ValueError(f"a reading, and nothing else, needs a measure: {', '.join(MEASURES)}")
        return self


class Cue(Entry, frozen=True):
    """Phrases that decide something about the mentions near them."""

    # "open" makes it a terminator, which says nothing and only stops the cues beyond it.
    assertion: Assertion | Literal["hypothetical", "open"] | None = None
    subject: Subject | Literal["open"] | None = None
    time: Time | None = None
    amount: Literal["light", "heavy"] | None = None
    # How many tokens it reaches, and what it does not reach beyond. A phrase ends before "for".
    ahead: int = 0
    behind: int = 0
    within: Literal["phrase", "clause", "sentence", "note"] = "sentence"
    # It also reaches along a list of short items, however long.
    lists: bool = False
    # It counts only as a whole answer: "Diabetes: no", but not "Diabetes: no complications".
    answer: bool = False
    # It does not stop the firm cues that say one of these: "denies tremor, history of diabetes".
    yields_to: list[Literal["absent", "hypothetical", "relative", "other"]] = []
    firm: bool = False
    # It stops nothing but a denial that is not firm: "no weakness from the stroke".
    ends_denial: bool = False
    # Only a firm cue stops it, however long its sentence: "call 911 if he has ...".
    persists: bool = False
    # No cue behind the mention overrules it: "the cause of her stroke was not found".
    final: bool = False
    # No dash or gap may stand before it: "CHF team", but not "CHF - team aware".
    joined: bool = False
    # It counts only in a sentence that names no person and no past: "BNP is raised in CKD".
    impersonal: bool = False
    # With none named, it speaks of every factor.
    factors: list[Factor] = Field(default_factory=list)

    def gives_way_to(self, farther: "Cue") -> bool:
        if farther.persists:
            return not self.firm
        if self.ends_denial:
            return farther.firm or farther.assertion != "absent"
        return farther.firm and (farther.assertion or farther.subject) in self.yields_to


class Section(Entry, frozen=True):
    """Headings, with what holds under them unless a cue says otherwise."""

    name: str
    assertion: Literal["possible", "absent", "hypothetical"] | None = None
    subject: Literal["relative", "other"] | None = None
    time: Time | None = None
    factors: list[Factor] = Field(default_factory=list)
    # A few more words may stand before its colon: "Contraindications to estrogen:".
    goes_on: bool = False


class Lexicon(BaseModel, frozen=True, extra="forbid"):
    words: dict[str, list[str]]
    numbers: dict[str, float]
    terms: list[Term]
    cues: list[Cue]
    sections: list[Section]

    @classmethod
    def shipped(cls, addition: str = "") -> Self:
        """With a site's own TOML added. Where both have a phrase, the site's meaning holds."""
        shipped = sorted((files(__package__) / "phrases").iterdir(), key=lambda file: file.name)
        texts = [file.read_text(encoding="utf-8") for file in shipped]
        parts: dict[str, Any] = {"words": {}, "numbers": {}}
        try:
            for text in (*texts, addition):
                _merge(parts, tomllib.loads(text))
            return cls(**parts)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(part for part in fault["loc"] if isinstance(part, str))
            raise NightroundsError(f"In the site's lexicon, {field}: {fault['msg']}.") from None
        except (tomllib.TOMLDecodeError, TypeError) as error:
            raise NightroundsError(f"The site's lexicon cannot be read: {error}.") from None

    def spell_out(self, patterns: list[str], depth: int = 0) -> list[str]:
        """Every phrase that some patterns stand for.

        >>> lexicon = Lexicon(words={"kin": ["aunt"]}, numbers={}, terms=[], cues=[], sections=[])
        >>> lexicon.spell_out(["{his|her} <kin>{|s}"])
        ['his aunt', 'his aunts', 'her aunt', 'her aunts']
        """
        phrases: list[str] = []
        for pattern in patterns:
            parts = re.split(f"({_CHOICE}|{_LIST_NAME})", pattern)
            options = [self._options(part, pattern, depth) for part in parts]
            if prod(map(len, options)) > MAX_PHRASES_PER_PATTERN:
                raise NightroundsError(
                    f"The lexicon's phrase {pattern!r} stands for over {MAX_PHRASES_PER_PATTERN:,}."
                )
            phrases += map("".join, product(*options))
        return phrases

    def _options(self, part: str, pattern: str, depth: int) -> list[str]:
        """What one part of a pattern stands for: a choice, the name of a list, or plain text."""
        inside = part[1:-1]
        if re.fullmatch(r"\{.*\}", part):
            return self.spell_out(inside.split("|"), depth)
        if re.fullmatch(_LIST_NAME, part) and inside in self.words and depth < _MAX_LIST_DEPTH:
            return self.spell_out(self.words[inside], depth + 1)
        if re.search(r"[{}]|" + _LIST_NAME, part):
            raise NightroundsError(
                f"The lexicon's phrase {pattern!r} has a stray brace or an unknown <list>."
            )
        return [part]


def _merge(whole: dict[str, Any], part: dict[str, Any]) -> None:
    """Tables gain keys, and lists gain items."""
    for name, value in part.items():
        if isinstance(value, dict) and isinstance(whole.get(name), list):
            raise NightroundsError(f"In the site's lexicon, write [[{name}]] with two brackets.")
        if isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif isinstance(value, list):
            whole[name] = whole.get(name, []) + value
        else:
            whole[name] = value
