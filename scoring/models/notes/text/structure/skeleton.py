"""Having a library read markup without losing the offsets of the text.

Libraries give text and no offsets. So each run of text between two pieces of markup is swapped for
one character that numbers it, and the library reads that skeleton. The numbers that come out are
the runs that a reader would see. It is faster too, as the library never walks the words.

>>> import re
>>> read_through("a<br>bc", re.compile("(<br>)"), lambda text: text.replace("<br>", "/"))
[(1, 5, '/')]
"""

import re
from collections.abc import Callable
from itertools import accumulate

from scoring.models.notes.text.structure.edits import Edit

# No script uses the code points from here on. They outnumber the runs of the longest note read.
_FIRST_NUMBER = 0x40000
NUMBERS = "\U00040000-\U0010ffff"
_NUMBER = re.compile(f"([{NUMBERS}])")
_MAX_RUNS = 0x10FFFF - _FIRST_NUMBER


def read_through(text: str, markup: re.Pattern[str], render: Callable[[str], str]) -> list[Edit]:
    """`markup` has one group, the whole of it. `render` turns a skeleton into plain text."""
    pieces = markup.split(text, maxsplit=_MAX_RUNS)
    offsets = [0, *accumulate(map(len, pieces))]
    run_count = len(pieces) // 2 + 1
    pieces[::2] = map(chr, range(_FIRST_NUMBER, _FIRST_NUMBER + run_count))
    if not offsets[1]:
        # Nothing may stand before a document's first tag.
        pieces[0] = ""
    between, *shown = _NUMBER.split(render("".join(pieces)))

    edits = []
    position = 0
    latest_run = -1
    for number, following in zip(shown[::2], shown[1::2], strict=True):
        run = ord(number) - _FIRST_NUMBER
        # An escape can spell any character, and so forge a number.
        if latest_run < run < run_count:
            if between or position < offsets[2 * run]:
                edits.append((position, offsets[2 * run], between))
            position, latest_run, between = offsets[2 * run + 1], run, following
    if position < len(text):
        edits.append((position, len(text), between))
    return edits
