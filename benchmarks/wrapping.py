"""How many of the model-written notes state something else once they are wrapped.

python benchmarks/wrapping.py
"""

import runpy
from pathlib import Path

from harness import show

HERE = Path(__file__).parent
HELPERS = runpy.run_path(str(HERE.parent / "tests/note_formats.py"))
WIDTHS = (40, 50, 60, 72, 80, 100, 132)


def changed_by_wrapping(name):
    notes = HELPERS["plain_notes"](name)
    expected = HELPERS["statuses"](notes)
    row = {"notes": name, "count": len(notes)}
    for width in WIDTHS:
        found = HELPERS["statuses"]([HELPERS["wrapped"](text, width) for text in notes])
        row[str(width)] = str(sum(one != other for one, other in zip(expected, found, strict=True)))
    return row


if __name__ == "__main__":
    files = [
        *sorted(HERE.glob("styles/*_read.jsonl")),
        *sorted(HERE.glob("styles/*_set_aside.jsonl")),
    ]
    show("Notes that change, by width", [changed_by_wrapping(file.stem) for file in files])
