"""What each layout cannot be without, in the text on either side of a mention. For Polars."""

from typing import NamedTuple

from scoring.models.notes.rules.forms.numbered import FIRST_OPTION
from scoring.models.notes.text.patterns import one_of


class Signs(NamedTuple):
    """One of the two must match."""

    before: str
    after: str


_LIMIT = r"[<>≥≤＞＜]|[0-9] ?%? ?(?:[-–~～+以及]|to|or|and)|(?:than|above|over|least|to|于) ?[0-9]"
LEGEND = Signs(before=rf"(?:{_LIMIT})[^\n]{{0,70}}$", after=rf"^[^\n]{{0,30}}(?:{_LIMIT})")

_BOX = r"[☑☒✓✔√✅◉⊠▣■●☐□❑❒◻⬜○◯✗✘]|\[[^\n]{0,3}\]|[(（][ _　xX×•]{0,3}[)）]|_[_xX]"
BOX = Signs(before=rf"(?:{_BOX})[^\n]*$", after=rf"^[^\n]*(?:\n[ \t\n]*[^\n]{{0,12}})?(?:{_BOX})")

TABLE = Signs(
    # A cell or a box on its line, or a marked row above it.
    before=rf"(?:[|¦│\t]|{_BOX}|[^ \n.:,]  |  [xX✓√] *\n)[^\n]*$",
    # A cell after it, or a row of answers below.
    after=r"^[^\n.]{0,60}(?:[|¦│\t]|  +[^ \n])|^[^\n]*\n *[^ \n,]{1,5}[, ] *[01YN有无]",
)

NUMBERED = Signs(before=rf"{FIRST_OPTION}[^\n]*$", after=rf"^[^\n]*{FIRST_OPTION}")

FIELD = Signs(
    before=r"[(（][^()（）\n]*$|- ?$|(?:^|\n)[^\n]{0,6}(?:[NY0]|No|NO)[^\n]*$",
    after=one_of(
        # A mark that leads to an answer, or the end of the line, before any full stop.
        r"^[^\n.。]{0,70}(?:[:：=|¦│\t(（\[…→_\n–—-]|  |\.\.|$)",
        r"^[^\n.。]*[?？]",
        # An answer with no mark before it.
        r"^[^\n.。,]{0,30}(?i:[ /](?:[012yn+]|yes|no|none|never|not|neg|nil|pos|true|false|absent"
        r"|present|denie|unk|former|ex|quit|current|past|prev)|[无否有是0])",
    ),
)
