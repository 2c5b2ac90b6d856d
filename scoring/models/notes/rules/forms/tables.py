r"""Tables, whose header says what a mark or an answer in each column means.

>>> texts = "      Yes  No\nHTN        X", "DM|HTN\n1|0", "|Self|Father\nHTN||X"
>>> [table_answer(Place.around("HTN", text)) for text in texts]
['no', 'no', 'relative']
"""

import re
from typing import NamedTuple
from unicodedata import east_asian_width

from scoring.models.notes.rules.forms.place import Place
from scoring.models.notes.rules.forms.wording import BOX, IN_DOUBT, TICKED, Answer, meaning
from scoring.models.notes.rules.patterns import KIN

_BAR = re.compile(r"[|¦│\t]")
_SPACED_CELL = re.compile(
    rf"{BOX}|(?:Yes|No|YES|NO|Y|N)\b(?= +(?:Yes|No|YES|NO|Y|N)\b)|\S+(?: (?!{BOX})\S+)*"
)
_HEADER_CELL = re.compile(rf"(?:{KIN}|Self)(?= +(?:{KIN}))|{_SPACED_CELL.pattern}")
_TABULAR = re.compile(rf"[|¦│\t]|\S  +\S|{BOX} ?{BOX}")
_MARKED_ROW = re.compile(r"  [xX✓√]\s*$")
_TWO_BOXES = re.compile(rf"{BOX}\s*{BOX}\s*$")
_ENDS_TABLE = re.compile(r"^[^|\t]*(?:[:：.。]\s*$|[:：] {0,2}[^\s|])")
_DIVIDERS = (_BAR, re.compile(","), re.compile(" {2,}"), re.compile(" +"))
_SHORT_ANSWERS = re.compile(r"(?i)(?:\b(?:[01yn]|yes|no|true|false)\b.*|[有无是否].*){2}")
_RULE = re.compile(r"[\s|:+=_-]+")
_MARK = re.compile(rf"{TICKED}|\b[xX]\b|\*")
_BOX = re.compile(BOX)
_SELF = re.compile(r"(?i)self|patient|pt|you|yourself|me|personal(?: history)?|本人|患者")
_RELATIVE = re.compile(KIN)
_RESULT = re.compile(
    r"(?i)present|status|answer|response|result|score|patient|y(?:es)?/no?|history|value"
    r"|applies|verification|结果|有无|是否|得分"
)
# A yes or no under these is about a problem that the patient has.
_ATTRIBUTE = re.compile(
    r"(?i)poa|admission|control|chronic|resolved|active|principal|primary|treat|goal|hcc|priority"
    r"|addressed|sc$|service|控制"
)
# A first cell that names its column, and is not itself a disease.
_CORNER = re.compile(
    r"(?i)condition|problem|diagnos|^disease|illness|^history|description|question|item"
    r"|factor|criteri|have you|项目|因素|疾病|^病史"
)
_IN_DOUBT = re.compile(f"(?i){IN_DOUBT}")
_MAX_ROWS = 40
# A mark belongs to a heading that is at most so many characters to its side.
_MAX_SHIFT = 6


class _Cell(NamedTuple):
    # Its number among bars or tabs, or the middle of its characters among spaces.
    position: float
    text: str


def table_answer(place: Place, family_counts: bool = False) -> Answer | None:
    """Where a `family_counts`, a relative's yes says more than the patient's no."""
    line = place.line
    if answer := _answer_in_row_below(place, line):
        return answer
    # A row that was left empty has only its first cell.
    is_row = _TABULAR.search(line) or (
        not place.after.strip() and _MARKED_ROW.search(next(place.lines_above(1), ""))
    )
    header = _header(place) if is_row and not re.search("[:：]", place.before) else None
    if header is None:
        return None
    cells = _own_cells(_cells(line), place.words)
    columns = _paired(header, cells, shift=0 if _BAR.search(line) else _MAX_SHIFT)
    return _answer_by_column(header, columns, family_counts)


def _cells(line: str, spaced: re.Pattern[str] = _SPACED_CELL) -> list[_Cell]:
    if _BAR.search(line):
        texts = _BAR.split(line.removeprefix("| "))
        return [_Cell(number, text.strip()) for number, text in enumerate(texts)]
    return [
        _Cell(_columns(line[: found.start()]) + _columns(found[0]) / 2, found[0])
        for found in spaced.finditer(line)
    ]


def _own_cells(cells: list[_Cell], words: str) -> list[_Cell]:
    """Those of the mention's row, less any of a second table that is set beside the first."""
    own = next((number for number, cell in enumerate(cells) if words in cell.text), 0)
    marks = [bool(_MARK.fullmatch(cell.text) or _BOX.fullmatch(cell.text)) for cell in cells]
    labels = [number for number, cell in enumerate(cells) if cell.text and not marks[number]]
    if not any(marks) or any(meaning(cells[number].text) for number in labels):
        return cells[:own] + cells[own + 1 :]
    if marks[0]:
        return cells[max((number + 1 for number in labels if number < own), default=0) : own]
    return cells[own + 1 : min((number for number in labels if number > own), default=len(cells))]


def _columns(text: str) -> int:
    """A Chinese character takes two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(one) in "WF") for one in text)


def _answer_in_row_below(place: Place, line: str) -> Answer | None:
    """The mention heads a column, and the next row is mostly answers."""
    below = place.onward.split("\n")[1:3]
    row = next((row for row in below if not _RULE.fullmatch(row)), "")
    if not _SHORT_ANSWERS.search(row) or _BOX.search(row):
        return None
    for divider in _DIVIDERS:
        names, values = (divider.split(text.strip(" |")) for text in (line, row))
        if len(names) == len(values) > 1 and not any(map(meaning, names)):
            answers = [meaning(value) for value in values]
            column = len(divider.split(place.before.lstrip(" |"))) - 1
            if sum(map(bool, answers)) >= max(2, len(answers) / 2) and column < len(answers):
                return answers[column]
    return None


def _header(place: Place) -> list[_Cell] | None:
    """The nearest row above that names columns of answers, of people or of results."""
    # Bare marks need a header, so the top row with "Yes" and "No" will do, whatever its title.
    top_row = None
    for line in place.lines_above(_MAX_ROWS):
        if not line.strip() or _ENDS_TABLE.search(line):
            break
        if not _MARK.search(line) or _RELATIVE.search(line):
            cells = [cell for cell in _cells(line, _HEADER_CELL) if cell.text]
            if _names_columns([cell.text for cell in cells]):
                return cells
            if {meaning(cell.text) for cell in cells[1:]} == {"yes", "no"}:
                top_row = cells
    return top_row if _MARKED_ROW.search(place.line) or _TWO_BOXES.search(place.line) else None


def _names_columns(names: list[str]) -> bool:
    if len(names) < 2 or any(_MARK.fullmatch(name) or _BOX.fullmatch(name) for name in names):
        return False
    meanings = [meaning(name) for name in names if not name[-1].isdigit()]
    # A row such as "Asthma | Yes | No" is no header, if the table's own stands above it.
    if "yes" in meanings and "no" in meanings:
        return bool(meanings[0]) or bool(_CORNER.search(names[0]))
    if any(meanings):
        return False
    people = [name for name in names if _SELF.fullmatch(name) or _RELATIVE.fullmatch(name)]
    # A number or a flag may stand in a column before the problem's.
    corner = next((name for name in names[:2] if _CORNER.search(name)), None)
    others = (name for name in names if name != corner)
    about_rows = any(_RESULT.match(name) or _ATTRIBUTE.match(name) for name in others)
    return len(people) > 1 or bool(about_rows and corner)


def _is_choice(name: str) -> bool:
    return bool(meaning(name) or _SELF.fullmatch(name) or _RELATIVE.fullmatch(name))


def _paired(header: list[_Cell], cells: list[_Cell], shift: int) -> list[tuple[str, str]]:
    """Each cell that is filled, with its column's name."""
    boxes = [cell.text for cell in cells if _BOX.fullmatch(cell.text)]
    choices = list(dict.fromkeys(name.text for name in header if _is_choice(name.text)))
    if boxes and len(boxes) == len(choices):
        return list(zip(choices, boxes, strict=True))
    pairs = []
    for cell in cells:
        name = min(header, key=lambda name: abs(name.position - cell.position))
        if cell.text and abs(name.position - cell.position) <= shift:
            pairs.append((name.text, cell.text))
    return pairs


def _answer_by_column(
    header: list[_Cell], columns: list[tuple[str, str]], family_counts: bool
) -> Answer | None:
    answers: list[Answer | None] = []
    for name, text in columns:
        said = "yes" if _MARK.fullmatch(text) else meaning(text)
        if _SELF.fullmatch(name):
            answers.append(said)
        elif _RELATIVE.fullmatch(name):
            answers.append("relative" if said == "yes" else None)
        elif meaning(name) in ("yes", "no", "former") or (meaning(name) and "/" not in name):
            answers.append(meaning(name) if said == "yes" else said)
        elif _ATTRIBUTE.match(name) and said in ("yes", "no"):
            answers.append("yes")
        elif _RESULT.match(name) and (said or _IN_DOUBT.fullmatch(text)):
            return said or "blank"
    in_order: tuple[Answer, ...] = ("yes", "former", "relative", "no", "blank")
    if "no" in answers and not family_counts:
        answers = [answer for answer in answers if answer != "relative"]
    if sum(_is_choice(name.text) for name in header) > 1:
        answers.append("blank")
    return next((answer for answer in in_order if answer in answers), None)
