r"""The section that holds each mention, and what the lines above pass down to it.

A section runs to the next heading. One that changes the meaning of its mentions, as a family
history does, holds its subheadings too, and ends where its block does.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "FH: HTN\n\nDiabetes is stable.\nTeam: aware of CKD"
>>> Rules(Lexicon.shipped())(pl.Series([note]))["text", "section"].rows()
[('HTN', 'family_history'), ('Diabetes', None), ('CKD', 'other')]
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.lexicon import Section
from scoring.models.notes.rules.outline.blocks import Opener, Role, last_line
from scoring.models.notes.rules.outline.headings import UNKNOWN_ENTRY
from scoring.models.notes.rules.outline.lines import Lines
from scoring.models.notes.rules.patterns import SUBHEADING
from scoring.models.notes.text.spans import edges

# A section that the lexicon does not know. Its own words could be anything, even a name.
UNKNOWN_SECTION = "other"
_SUBHEADING = re.compile(SUBHEADING)
_ANSWERED_NO = re.compile(r"(?i)[:： ]+(?:none(?: known)?|nil|no|denie[sd]|无)(?:$|[.;,。；，])")
_NONE = -1
_MAX_SUBHEADINGS_IN_LINE = 30


def section_role(section: Section) -> Role | None:
    if section.subject:
        return "family"
    if section.assertion:
        return "denial" if section.assertion == "absent" else "other"
    return None


@dataclass(frozen=True)
class Outline:
    lines: Lines
    sections: list[Section]
    # The `entry`, `first` and `last` of every heading, in order.
    headings: pl.DataFrame
    # The first token of each mention.
    places: Array

    def bounds(self, places: Array) -> tuple[Array, Array]:
        """The first tokens of the headings on either side of each place. No cue crosses those."""
        first, last = edges(self.headings)
        padded = np.concatenate([[-1], first, [len(self.lines.tokens)]])
        below = last.searchsorted(places) + 1
        return padded[below - 1], padded[below]

    def above(self, aspect: str) -> pl.DataFrame:
        """For each mention, the `entry`, `first` and `last` of the heading that sets an aspect."""
        rows = self._governing.get(aspect, self._nearest)
        found = self.headings.select(pl.all().gather(pl.Series(rows).replace(_NONE, None)))
        return found.with_columns(pl.col("entry").replace(UNKNOWN_ENTRY, None))

    def names(self) -> pl.Series:
        """Each mention's section, if it is in any."""
        rows = np.maximum(self._governing["subject"], self._governing["assertion"])
        rows = np.where(rows == _NONE, self._nearest, rows)
        names = pl.Series(
            "section", [*(section.name for section in self.sections), UNKNOWN_SECTION, None]
        )
        entry = np.where(self._entry == UNKNOWN_ENTRY, len(self.sections), self._entry)
        return names.gather(np.append(entry, len(self.sections) + 1)[rows])

    def governed(self, opener: Opener, after: int) -> slice:
        """The mentions that follow some token on an opener's line, and are in its block."""
        lines = self.lines
        note = lines.tokens.note[after]
        last_mention = self._mention_notes.searchsorted(note, "right") - 1
        limit = max(int(self._mention_lines[last_mention]), opener.line)
        end = lines.last[last_line(lines, opener, limit, self._known_lines)]
        return slice(*self.places.searchsorted([after, end], "right"))

    @cached_property
    def _entry(self) -> Array:
        return self.headings["entry"].to_numpy()

    @cached_property
    def _roles(self) -> list[Role | None]:
        """By entry. As an index, UNKNOWN_ENTRY is the last place."""
        return [*map(section_role, self.sections), None]

    @cached_property
    def _mention_notes(self) -> Array:
        return np.asarray(self.lines.tokens.note[self.places])

    @cached_property
    def _mention_lines(self) -> Array:
        return self.lines.holding(self.places)

    @cached_property
    def _ends_blocks(self) -> Array:
        """Which headings are known ones. A list of denials may be part of another section."""
        known = np.array([*(role != "denial" for role in self._roles[:-1]), False])
        return np.asarray(known[self._entry])

    @cached_property
    def _known_lines(self) -> set[int]:
        first, _ = edges(self.headings)
        return set(self.lines.holding(first[self._ends_blocks]).tolist())

    @cached_property
    def _nearest(self) -> Array:
        """The row of the heading above each mention, unless it is one that governs only a block."""
        _, last = edges(self.headings)
        rows = last.searchsorted(self.places) - 1
        same_note = np.append(self.lines.tokens.note[last], _NONE)[rows] == self._mention_notes
        has_role = np.array([role is not None for role in self._roles])
        return np.where(same_note & ~np.append(has_role[self._entry], True)[rows], rows, _NONE)

    @cached_property
    def _governing(self) -> dict[str, Array]:
        """By aspect, the row of the innermost heading whose block holds each mention."""
        governing = {name: np.full(len(self.places), _NONE) for name in ("subject", "assertion")}
        _, last = edges(self.headings)
        has_role = np.array([role is not None for role in self._roles])[self._entry]
        next_note = np.append(self._mention_notes, _NONE)[self.places.searchsorted(last, "right")]
        for row in np.flatnonzero(has_role & (next_note == self.lines.tokens.note[last])).tolist():
            section = self.sections[self._entry[row]]
            held = self._held_by(row, last)
            for aspect, rows in governing.items():
                if getattr(section, aspect):
                    rows[held] = row
        return governing

    def _held_by(self, row: int, heading_ends: Array) -> slice:
        tokens, end = self.lines.tokens, int(heading_ends[row])
        line = int(self.lines.holding(heading_ends[row]))
        line_end = self.lines.last[line]
        rest = tokens.plain[tokens.note[end]][
            tokens.plain_end[end] : tokens.plain_end[min(line_end, end + 30)]
        ]
        stands_alone = not re.search(r"\w", re.sub(r"\(.*\)", "", rest))
        role = self._roles[self._entry[row]]
        assert role
        # "Side effects: none" has said all that it has to.
        if role == "other" and _ANSWERED_NO.match(rest):
            return slice(0, 0)
        # "Denies:" heads a list below it. Within a line it is a cue like any other.
        if role == "denial" and not (stands_alone and self._heads_list(line, end)):
            return slice(0, 0)
        held = self.governed(Opener(line, role, stands_alone), end)
        return slice(
            held.start,
            min(held.stop, self.places.searchsorted(self._end_in_line(row, heading_ends, held))),
        )

    def _heads_list(self, line: int, heading_end: int) -> bool:
        """A bare "Denies" may be the answer to the line above."""
        own = self.lines[line]
        has_colon = self.lines.last[line] > heading_end
        if has_colon or len(own.words.split()) > 1:
            return True
        below = self.lines.below(line)
        return bool(own.after_blank and below and below.bullet)

    def _end_in_line(self, row: int, heading_ends: Array, held: slice) -> int:
        """The first later heading that stands within a line, and is no subheading of this one."""
        tokens = self.lines.tokens
        for later in range(row + 1, min(row + _MAX_SUBHEADINGS_IN_LINE, len(heading_ends))):
            end = heading_ends[later]
            if held.stop <= held.start or end > self.places[held.stop - 1]:
                break
            line = self.lines.holding(end)
            own_line = line == self.lines.holding(heading_ends[row])
            word = tokens.plain[tokens.note[end]][tokens.plain_start[end] : tokens.plain_end[end]]
            nested = _SUBHEADING.fullmatch(word) and not word.isupper()
            if self._ends_blocks[later] and own_line:
                return int(end)
            if (
                self._entry[later] == UNKNOWN_ENTRY
                and not nested
                and (own_line or end - self.lines.first[line] > 6)
            ):
                return int(end)
        return len(tokens)
