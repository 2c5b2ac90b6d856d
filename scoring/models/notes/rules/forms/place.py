"""A mention among the lines of its note's plain text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

# In characters on either side, so that a huge line costs no more than a short one.
REACH = 240


@dataclass(frozen=True, slots=True)
class Place:
    text: str
    start: int
    end: int
    # The rest of its line, on either side.
    before: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> Self:
        before = text[max(start - REACH, 0) : start].rpartition("\n")[2]
        return cls(text, start, end, before, text[end : end + REACH].partition("\n")[0])

    @classmethod
    def around(cls, words: str, text: str) -> Self:
        start = text.index(words)
        return cls.of(text, start, start + len(words))

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    @property
    def line(self) -> str:
        return self.before + self.words + self.after

    @property
    def onward(self) -> str:
        """What follows the mention, over line breaks."""
        return self.text[self.end : self.end + REACH]

    def next_line(self) -> str:
        """The next that is not blank, if it is near."""
        line_end = self.end + len(self.after)
        lines = self.text[line_end : line_end + REACH].split("\n", 4)[1:4]
        return next(filter(str.strip, lines), "")

    def lines_above(self, count: int) -> Iterator[str]:
        """The nearest first."""
        end = self.start - len(self.before) - 1
        for _ in range(count):
            if end <= 0 or self.text[end] != "\n":
                return
            line = self.text[max(end - REACH, 0) : end].rpartition("\n")[2]
            yield line
            end -= len(line) + 1
