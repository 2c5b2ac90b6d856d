"""Tick boxes, which belong to an answer ("HTN: ☐ Yes ☑ No") or to the mention itself ("☐ HTN").

>>> texts = "HTN: Yes ( ) No (X)", "DM ☑ HTN ☐", "☐ DM ☑ History of HTN"
>>> [box_answer(Place.around("HTN", text)) for text in texts]
['no', 'unticked', 'ticked']
"""

import re

from scoring.models.notes.rules.forms.field_patterns import LABEL_TAIL, QUESTION_TAIL
from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.wording import BOX, TICKED, Answer, meaning
from scoring.models.notes.text.patterns import one_of

_BOX = re.compile(f"({BOX})")
_TICKED = re.compile(TICKED)
# These are also bullets, blanks for a name, or ticks. They are empty boxes only near a full one.
_DOUBTFUL = {
    "○": re.compile("[●◉]"),
    "_": re.compile("_[xX✓√]_"),
    **dict.fromkeys("✗✘", re.compile("[✓✔√]")),
}
_LABEL = f"(?:{QUESTION_TAIL})?{LABEL_TAIL}"
_LABEL_END = re.compile(
    one_of(
        rf"{_LABEL}[\s:：|.…-]*+(?={BOX})", rf"{_LABEL}(?:[ \t]*[:：|.…-])*\s+", f"{_LABEL}[:：]"
    )
)
_LETTER = re.compile(r"[^\W\d_]")
_END_OF_ITEM = re.compile(r"[.;:。；：|\t]| {3}")
# Neither is a new item: "☐ I0400. Coronary disease (e.g., angina)".
_ITEM_CODE = re.compile(r"^[A-Za-z]?[\d.]*[.:)] ")
_EXAMPLES = re.compile(r"\([^()]*\)?")
_END_OF_OPTION = re.compile(r"\n|\s{2}|[|\t]")
# So many characters may stand between a box and its mention.
_MAX_ITEM = 60
_NEAR = 400


def box_answer(place: Place) -> Answer | None:
    before = _split(place, place.before)
    after = _split(place, place.after)
    return (
        _options_before(before)
        or _options_after(place, before)
        or _options_ending_line(before, after)
        or _own_box(before, after)
    )


def _split(place: Place, text: str) -> list[str]:
    """Text, a box, text, and so on."""
    parts = [""]
    for number, part in enumerate(_BOX.split(text)):
        partner = _DOUBTFUL.get(part[:1]) if number % 2 else None
        doubted = partner and not partner.search(
            place.text, max(place.start - _NEAR, 0), place.end + _NEAR
        )
        if number % 2 and not doubted:
            parts += [part, ""]
        else:
            parts[-1] += part
    return parts


def _options_after(place: Place, before: list[str]) -> Answer | None:
    """The options may be on the label's line, or on those below it."""
    label_end = _LABEL_END.match(place.onward)
    if not label_end:
        return None
    lead, *parts = _split(place, place.onward[label_end.end() :])
    boxes, texts = parts[::2], parts[1::2]
    if lead.strip():
        return _chosen(boxes, [lead, *texts])
    has_own_box = len(before) > 1 and not before[-1].strip()
    if has_own_box and "\n" in label_end[0]:
        return None
    return _chosen(boxes, texts)


def _options_ending_line(before: list[str], after: list[str]) -> Answer | None:
    """They answer for a label of any length: "Diabetes or blood sugar problems  Yes ☐ No ☑"."""
    lead, *parts = after
    boxes, texts = parts[::2], parts[1::2]
    label, _, last_word = lead.rstrip().rpartition(" ")
    if len(before) > 1 or len(boxes) < 2 or _END_OF_ITEM.search(label.rstrip(" \t:|.")):
        return None
    return _chosen(boxes, [last_word, *texts] if meaning(last_word) else texts)


def _options_before(before: list[str]) -> Answer | None:
    """As in "☐ Yes ☑ No  Diabetes", where the options open the line."""
    lead, *parts = before
    boxes, texts = parts[::2], parts[1::2]
    if len(boxes) < 2 or ":" in lead:
        return None
    if meaning(lead):
        return _chosen(boxes, [lead, *texts])
    if re.search(r"\w", lead) or not meaning(texts[0]):
        return None
    last_option = texts[-1].split()[:1]
    return _chosen(boxes, [*texts[:-1], *last_option])


def _chosen(boxes: list[str], options: list[str]) -> Answer | None:
    """What the ticked option means, if the first is an answer at all."""
    meanings: list[Answer | None] = []
    for box, option in zip(boxes, options, strict=False):
        words, *rest = _END_OF_OPTION.split(option.strip(), maxsplit=1)
        meant = meaning(words) or _meaning_before_next_label(words)
        if not meanings and not meant:
            return None
        if _TICKED.fullmatch(box):
            # "☑ Socially" is an answer, but not one that is known.
            return meant or "blank"
        meanings.append(meant)
        if rest or (len(meanings) > 1 and re.search("[:：]", words)):
            break
    return "blank" if meanings else None


def _meaning_before_next_label(words: str) -> Answer | None:
    """The option in "☑ No Asthma: ☐ Yes" holds the next label too."""
    first, _, rest = words.partition(" ")
    return meaning(first) if rest.endswith((":", "：", "?")) else None


def _own_box(before: list[str], after: list[str]) -> Answer | None:
    follows = len(after) > 1 and _boxes_follow(before, after)
    if follows:
        between, box = after[0].rstrip(" \t:：|.…"), after[1]
    elif len(before) > 1:
        between, box = _ITEM_CODE.sub("", before[-1].lstrip(" \t|")), before[-2]
        between = _EXAMPLES.sub("", between)
    else:
        return None
    if len(between) > _MAX_ITEM or _END_OF_ITEM.search(between):
        return None
    return "ticked" if _TICKED.fullmatch(box) else "unticked"


def _boxes_follow(before: list[str], after: list[str]) -> bool:
    """Whether each box on a line stands after its word."""
    if len(before) == 1:
        return not after[0].strip(" \t:：|.…") or not _LETTER.search(after[-1])
    if not _LETTER.search(re.split("[:：]", before[0])[-1]):
        return False
    # With words at both ends of the line, a box is nearer to its own word.
    gap_before = len(before[0]) - len(before[0].rstrip())
    gap_after = len(before[2]) - len(before[2].lstrip())
    return not _LETTER.search(after[-1]) or gap_before < gap_after
