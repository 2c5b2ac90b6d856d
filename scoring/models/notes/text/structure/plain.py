r"""Notes as plain text: no markup, and a line break wherever the author meant one.

>>> plain = Plain.of(pl.Series([r"No fever\.br\&lt;b&gt;HTN&lt;/b&gt;"]))
>>> plain.texts.to_list()
['No fever\nHTN']
>>> plain.stored(note=np.array([0]), start=np.array([9]), end=np.array([12]))
(array([22]), array([25]))
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.structure import escapes, html, leaders, rtf, run_ons, wrapping, xml
from scoring.models.notes.text.structure.edits import Trail, edited

# From the outermost layer in: a message may carry RTF or HTML, and either may hold wrapped lines.
_MARKUP = (
    escapes.strip_segments,
    escapes.unescape,
    rtf.read,
    html.unescape_tags,
    xml.read,
    html.read,
    html.unescape,
)
_LAYOUT = (leaders.close_up, run_ons.split_flattened, wrapping.unwrap, run_ons.split_numbered)

# Each is replaced by as many characters, so no offset moves.
_SAME_LENGTH = {
    "\r\r\n": "  \n",
    "\r\n": " \n",
    **dict.fromkeys("\r\v\f\x85\u2028\u2029¶", "\n"),
    **dict.fromkeys("\xa0\u202f", " "),
}


@dataclass(frozen=True)
class Plain:
    texts: pl.Series
    # One for each step that changed anything.
    trails: tuple[Trail, ...] = ()

    @classmethod
    def of(cls, stored: pl.Series) -> Self:
        texts = stored.clone()
        trails = []
        for step in (*_MARKUP, *_LAYOUT):
            if step is _LAYOUT[0]:
                texts = texts.str.replace_many(_SAME_LENGTH, leftmost=True)
            edits = {row: own for row, own in step(texts).items() if own}
            if edits:
                rows = np.array(list(edits))
                changed = map(edited, texts.gather(rows), edits.values())
                texts.scatter(rows, pl.Series(list(changed), dtype=pl.String))
                trails.append(Trail.of(edits))
        return cls(texts, tuple(trails))

    def stored(self, note: Array, start: Array, end: Array) -> tuple[Array, Array]:
        """Where some stretches of the plain texts are in the stored ones."""
        for trail in reversed(self.trails):
            start, end = trail.back(note, start, end)
        return start, end
