"""The lines of a batch of notes, and how each is set."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.tokens import BLANK_LINE, Tokens

_SETTING = re.compile(
    r"(?P<indent>\s*)(?P<bullet>[-–•●○◦▪■·>☐☑☒□]|\*(?!\*)|#(?!#)|\[.?\]"
    r"|[(（]?(?:\d\d?|[a-z一二三四五六七八九十])[.)、）](?!\d)|[①-⑳])?"
    r"[\s*#]*(?P<words>(?:(?P<label>[^:：.。,，]{1,40})[:：])?(?P<rest>.*))"
)
_MAX_CHARACTERS = 200
_TAB = 4


class Line(NamedTuple):
    indent: int
    # The kind of bullet or number, or nothing.
    bullet: str
    # All that follows it. If that opens with a label and a colon, also those two parts.
    words: str
    label: str
    rest: str
    after_blank: bool


@dataclass(frozen=True)
class Lines:
    tokens: Tokens
    # The first and last token of each line.
    first: Array
    last: Array

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        first = np.flatnonzero(tokens.breaks > 0)
        return cls(tokens, first, np.append(first[1:], len(tokens)) - 1)

    def holding(self, positions: Array) -> Array:
        return np.asarray(self.first.searchsorted(positions, "right") - 1)

    def has_next(self, lines: Array) -> Array:
        """Whether another line of the same note follows each."""
        following = self.first.take(lines + 1, mode="clip")
        same_note = self.tokens.note[following] == self.tokens.note[self.first[lines]]
        return np.asarray(same_note & (lines + 1 < len(self.first)))

    def below(self, number: int) -> Line | None:
        """The next line of the same note."""
        return self[number + 1] if self.has_next(np.array([number]))[0] else None

    def __getitem__(self, number: int) -> Line:
        first = self.first[number]
        text = self.tokens.plain[self.tokens.note[first]]
        start = int(self.tokens.plain_start[first])
        lead = text[max(start - _MAX_CHARACTERS, 0) : start].rpartition("\n")[2]
        whole = lead + text[start : start + _MAX_CHARACTERS].partition("\n")[0]
        found = _SETTING.match(whole)
        assert found, "Every part of the pattern is optional."
        return Line(
            indent=len(found["indent"].expandtabs(_TAB)),
            bullet=re.sub(r"\w+", "0", found["bullet"] or ""),
            words=found["words"].strip(),
            label=found["label"] or "",
            rest=found["rest"].strip(" *\t"),
            after_blank=self.tokens.breaks[first] >= BLANK_LINE,
        )
