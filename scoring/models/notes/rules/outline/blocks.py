r"""How far down a heading or a lead-in governs.

Only those that change what a mention means need this, such as "Family history" and "Denies:". To
run on too far hides the patient's own diseases, and to stop short gives them a relative's.

>>> import polars as pl
>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "FAMILY HISTORY:\nEndocrine: diabetes\nFather:\n  HTN\n\nCKD is stable."
>>> Rules(Lexicon.shipped())(pl.Series([note]))["text", "subject"].rows()
[('diabetes', 'relative'), ('HTN', 'relative'), ('CKD', 'patient')]
"""

import re
from dataclasses import dataclass
from typing import Literal

from scoring.models.notes.rules.forms.wording import meaning
from scoring.models.notes.rules.outline.lines import Line, Lines
from scoring.models.notes.rules.patterns import KIN, SUBHEADING

# What an opener does to the lines under it. A "person" is one relative, and a "family" all of them.
Role = Literal["family", "person", "denial", "other"]

_MAX_LINES = 100
# In characters.
_SHORT_LINE = 40
_AFFIRMS = re.compile(r"(?i)positive|significant|reports|admits|endorses")
_KIN = re.compile(KIN)
_SUBHEADING = re.compile(SUBHEADING)
_TABLE_HEADER = re.compile(r"(?i)\brelation|\bonset\b|\bfamily\b|关系")
# A rule under a heading, or the titles of its columns, such as "Diagnosis    Date noted".
_PART_OF_HEADING = re.compile(
    r"(?i)[=~^+]{3,}$|\w+(?:\t|  )\s*(?:date|noted|onset|relation|status|code)\b"
)
_SECTION_WORD = re.compile(
    r"(?i)(?:\b(?:history|hx|list|exam\w*|plan|assessment|impression|diagnos[ie]s|problems|issues|medications?|meds"
    r"|vitals|signs|labs|results|data|summary|course|review|systems|making|orders|visit|today|positives?)|史|诊断|检查|计划)\W*$"
)
_OWN_HABIT = re.compile(r"(?i)(?:tobacco|smok|alcohol(?!ism| abuse)|etoh|substance|drug|吸烟|饮酒)")
_ABOUT_PATIENT = re.compile(r"(?i)(?:the )?(?:patient|pt|self|in summary)\b|患者|本人")
# An item of a list has no verb of its own.
_SENTENCE = re.compile(
    r"(?i)\b(?:is|are|was|has|have|had|takes|reports|continue|on|with|stable|controlled)\b|[，。]"
)


@dataclass(frozen=True)
class Opener:
    line: int
    role: Role
    # Nothing follows it on its own line.
    stands_alone: bool


def last_line(lines: Lines, opener: Opener, limit: int, known_headings: set[int]) -> int:
    """The last line that the opener governs, up to `limit`. Some lines hold `known_headings`."""
    top = lines[opener.line]
    first_below: Line | None = None
    previous = top
    for number in range(opener.line + 1, min(limit, opener.line + _MAX_LINES) + 1):
        line = lines[number]
        if first_below is None and opener.stands_alone and _PART_OF_HEADING.match(line.words):
            continue
        if number in known_headings:
            nested = opener.stands_alone and line.indent > top.indent and not line.label.isupper()
            if not (nested and line.label and line.rest):
                return number - 1
        is_entry = opener.role == "family" and _heads_relatives(lines, number)
        if not (is_entry or _belongs(line, opener, top, first_below, previous)):
            return number - 1
        first_below = first_below or line
        previous = line
    return min(limit, opener.line + _MAX_LINES)


def _belongs(line: Line, opener: Opener, top: Line, first: Line | None, previous: Line) -> bool:
    """`top` is the opener's line, and `first` the one below it, unless that is this one."""
    if line.words == top.words or (opener.role == "denial" and _AFFIRMS.match(line.label)):
        return False
    if opener.role == "family" and _is_about_family(line):
        return True
    if opener.role in ("family", "person") and _ABOUT_PATIENT.match(line.words):
        return False
    if opener.role == "family" and first and _is_another_entry(line, first, top):
        return True
    if line.after_blank and (first or not opener.stands_alone):
        return first is not None and _resumes(line, opener, top, first)
    if line.indent > top.indent:
        under_entry = first is not None and line.indent > first.indent
        return opener.role != "family" or under_entry or not _is_own_habit(line)
    if top.bullet and line.bullet in ("", top.bullet):
        # The next item of the opener's own list, unless the bullets number the note's sections.
        is_section = opener.role == "family" and opener.stands_alone
        return is_section and not line.bullet and not line.label
    if line.bullet:
        # "#" numbers the patient's problems.
        return line.bullet != "#" or (first.bullet == "#" if first else opener.stands_alone)
    if first and (first.indent > top.indent or first.bullet):
        # The list is over, unless another part of the same section follows.
        return opener.role != "person" and bool(_SUBHEADING.fullmatch(line.label))
    if line.label:
        return _is_subheading(line, opener, top, first, previous)
    if not opener.stands_alone or _is_title(line):
        return False
    return opener.role in ("family", "other") or first is None or not _SENTENCE.search(line.words)


def _heads_relatives(lines: Lines, number: int) -> bool:
    """As "Diabetes:" does, with "Mother" set in below it."""
    line = lines[number]
    below = lines.below(number) if line.label and not line.rest else None
    if below is None:
        return False
    is_set_in = below.indent > line.indent or bool(below.bullet and not line.bullet)
    return is_set_in and len(below.words) <= _SHORT_LINE and bool(_KIN.match(below.words))


def _is_about_family(line: Line) -> bool:
    """After a blank line, a long one may only mention a relative in passing."""
    if line.after_blank and len(line.words) > _SHORT_LINE:
        return bool(_KIN.match(line.words))
    return bool(_KIN.search(line.words) or _TABLE_HEADER.search(line.words))


def _is_another_entry(line: Line, first: Line, top: Line) -> bool:
    """In a family history that goes disease by disease, each is set as the first one is."""
    if (line.indent, line.bullet) != (first.indent, first.bullet) or len(line.words) > _SHORT_LINE:
        return False
    if line.label and line.label == first.label:
        return True
    if _SECTION_WORD.search(line.label) or _is_own_habit(line) or _KIN.search(first.words):
        return False
    if line.bullet:
        return line.bullet not in (top.bullet, "#") and "0" not in line.bullet
    same_shape = (
        bool(line.rest) == bool(first.rest) and line.label.isupper() == first.label.isupper()
    )
    parent_differs = top.words.isupper() and not line.label.isupper()
    return (
        bool(line.label and first.label)
        and same_shape
        and parent_differs
        and not (line.after_blank and line.rest)
    )


def _resumes(line: Line, opener: Opener, top: Line, first: Line) -> bool:
    """Whether the block goes on after a blank line."""
    if _is_title(line) or _SECTION_WORD.search(line.label) or _is_own_habit(line):
        return False
    if line.indent >= first.indent > top.indent:
        return True
    if opener.role != "person" and _SUBHEADING.fullmatch(line.label):
        return bool(first.label)
    # Some systems put a blank line after every line.
    double_spaced = first.after_blank and line.bullet == first.bullet and not line.label
    return double_spaced and not _SENTENCE.search(line.words) and not line.words.endswith(".")


def _is_subheading(
    line: Line, opener: Opener, top: Line, first: Line | None, previous: Line
) -> bool:
    """Whether a label that is set no deeper than the opener is still under it."""
    if opener.role == "person":
        return bool(
            re.fullmatch(r"(?i)age|status|conditions?|problems?|cause of death|history", line.label)
        )
    if _is_own_habit(line) and opener.role == "family":
        return False
    if _SUBHEADING.fullmatch(line.label):
        return opener.stands_alone or previous is not top
    if _SECTION_WORD.search(line.label) or not opener.stands_alone:
        return False
    if opener.role == "other":
        # The diseases that a differential weighs, or that advice is about.
        return not line.label.isupper() and (bool(line.rest) or first is None)
    # "Glaucoma: yes" is an entry, as is whatever comes first under an empty heading.
    is_entry = bool(meaning(line.rest)) and opener.role == "family"
    return is_entry or (first is None and bool(line.rest) and not line.label.isupper())


def _is_own_habit(line: Line) -> bool:
    """Templates often put the patient's own "Tobacco: never" right under the family."""
    return bool(_OWN_HABIT.match(line.label))


def _is_title(line: Line) -> bool:
    words = line.words.rstrip(":：")
    if line.bullet or len(words) > _SHORT_LINE or (line.label and line.rest):
        return False
    return (
        bool(_SECTION_WORD.search(words))
        and not words.islower()
        and not re.search(r"(?i)^no |^neg| - |\.$", words)
    )
