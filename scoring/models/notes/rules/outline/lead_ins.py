r"""Lines whose cue goes on into the list below: "No history of the following:", "Her mother had:".

ConText is asked about the end of such a line as if a mention stood there. What it says then holds
for the lines underneath.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "She has never had any of these:\n- diabetes\nHer father had\n- HTN"
>>> Rules(Lexicon.shipped())(pl.Series([note]))["text", "assertion", "subject"].rows()
[('diabetes', 'absent', 'patient'), ('HTN', 'present', 'relative')]
"""

import re

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.outline.blocks import Opener, Role
from scoring.models.notes.rules.outline.lines import Lines
from scoring.models.notes.rules.outline.sections import Outline
from scoring.models.notes.text.patterns import PROMPT_ENDS
from scoring.models.notes.text.tokens import FORM

# A lead-in with no mention within so many lines is not looked at.
_MAX_LINES_TO_MENTION = 40
# Without a colon, a lead-in is no longer than this.
_MAX_TOKENS_WITHOUT_COLON = 10

# What may stand between a cue and the end of its lead-in.
_FILLER = re.compile(
    r"(?i)(?:[\s\d,:：/|*'’-]|\([^()]*\)|（[^（）]*）|[有患如以下列述疾病史既往包括情况已故岁]|\b(?:s|a|an|any|all|the|of|for|to|these|those|following|below"
    r"|listed|history|hx|h/o|known|prior|past|personal|medical|significant|notable|positive|negative|conditions?|diagnoses"
    r"|diseases?|illness(?:es)?|problems?|symptoms?|risk|factors|includes?|including|is|was|are|has|had|have|having|with|from|side|and|or"
    r"|alive|living|deceased|dead|died|at|aged?|years?|old|yo|maternal|paternal|pertinent|chronic|comorbidities|findings"
    r"|by|whose|patient|on|review|today|reported|asked|present|apply)\b)*+"
)
_POINTS_BELOW = re.compile(r"(?i)following|below|these|以下|下列")
_NOTHING_TO_TELL = re.compile(
    r"(?i)[:： ]+(?:none|nil|non-?contributory|unremarkable|unknown|not on file|无)"
)
_WHOLE_FAMILY = re.compile(r"(?i)famil|relative|parents|siblings|^f[am]*hx?$|家族|亲属")
_BEFORE_PERSON = re.compile(
    r"(?i)\W*(?:(?:the|his|her|their|my|patient'?s?|pt'?s?|maternal|paternal|older|younger|one|two|both|\d)\W*)*|患者|其"
)


def candidates(lines: Lines, places: Array) -> Array:
    """The lines that may lead in to a mention at one of some places."""
    tokens = lines.tokens
    numbers = np.arange(len(lines.first))
    next_mention = lines.holding(places).searchsorted(numbers, "right")
    mention_line = np.append(lines.holding(places), np.iinfo(np.int32).max)[next_mention]
    near = mention_line - numbers <= _MAX_LINES_TO_MENTION
    short = lines.last - lines.first < _MAX_TOKENS_WITHOUT_COLON
    colon = tokens.where(FORM.is_in(PROMPT_ENDS))[lines.last]
    closed = tokens.where(FORM.is_in([".", "。", ";", "!"]))[lines.last]
    return np.flatnonzero(near & (colon | (short & ~closed)) & lines.has_next(numbers))


def inherited(outline: Outline, reaching: pl.DataFrame) -> pl.DataFrame:
    """For each mention, the `first`, `last` and `value` of the cue that a lead-in passes down.

    `reaching` has those of the cue, if any, that reaches the end of each candidate `line`.
    """
    reaching = reaching.filter(~pl.col("value").is_in(["present", "patient"]))
    rows = np.full(len(outline.places), -1)
    for row, (first, last, value, line) in enumerate(reaching.iter_rows()):
        if role := _role(outline.lines, line, value, (first, last)):
            opener = Opener(line, role, stands_alone=True)
            rows[outline.governed(opener, outline.lines.last[line])] = row
    return reaching.drop("line").select(pl.all().gather(pl.Series(rows).replace(-1, None)))


def _role(lines: Lines, number: int, value: str, cue: tuple[int, int]) -> Role | None:
    """What a line does to those below, given the cue that reaches its end, and what that says."""
    tokens = lines.tokens
    text = tokens.plain[tokens.note[cue[0]]]
    start, end = tokens.plain_start[cue[0]], tokens.plain_end[cue[1]]
    rest = text[end : tokens.plain_end[lines.last[number]]]
    if _NOTHING_TO_TELL.fullmatch(rest):
        return None
    ends_in_colon = rest.rstrip(" *").endswith((":", "："))
    has_colon = ends_in_colon or text[start:end].endswith((":", "："))
    # "Do your parents have any of the following?"
    has_colon |= value == "relative" and rest.endswith("?") and bool(_POINTS_BELOW.search(rest))
    whole_family = value == "relative" and bool(_WHOLE_FAMILY.search(text[start:end]))

    points_below = has_colon and (whole_family or bool(_POINTS_BELOW.search(rest)))
    only_filler = bool(_FILLER.fullmatch(rest))
    if not (only_filler or points_below or (ends_in_colon and value == "hypothetical")):
        return None
    if not has_colon:
        line, below = lines[number], lines[number + 1]
        heads_list = (
            _POINTS_BELOW.search(rest)
            or below.indent > line.indent
            or (below.bullet and not line.bullet)
        )
        # "Tobacco: denies" is an answer, and "Denies symptoms" says all that it has to.
        complete = line.label or (value == "absent" and not _ends_open(text[start:end] + rest))
        if complete or not heads_list:
            return None
    if value == "hypothetical":
        return "other" if has_colon or not rest else None
    if value in ("absent", "possible"):
        return "denial"
    if whole_family:
        return "family"
    # "History from her mother:" names an informant.
    before = text[tokens.plain_start[lines.first[number]] : start]
    is_subject = _BEFORE_PERSON.fullmatch(before) or "whose" in rest
    return "person" if only_filler and is_subject else None


def _ends_open(words: str) -> bool:
    return bool(
        re.search(r"(?i)(?:\b(?:of|for|denies|denied|any|following|had|have)|否认)$", words)
    )
