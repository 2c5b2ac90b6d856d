"""Numbers in a stretch of text, however they are written."""

import re
from unicodedata import normalize

from scoring.models.notes.lexicon import Lexicon


class Numbers:
    def __init__(self, lexicon: Lexicon) -> None:
        self.values = lexicon.numbers
        english = "|".join(re.escape(word) for word in self.values if word.isascii())
        chinese = "".join(word for word in self.values if len(word) == 1 and not word.isascii())
        self.word = re.compile(rf"\b(?:{english})\b|[{chinese}]")
        # "Four to six" and "four-six" are two numbers, but "forty-six" is one.
        self.run = re.compile(rf"\b\w+ty[- ](?:{english})\b|\b(?:{english})\b|[{chinese}]+")

    def plain(self, text: str) -> str:
        """In lower case and plain width, with digits for number words."""
        return self.run.sub(self._digits, normalize("NFKC", text).lower())

    def _digits(self, run: re.Match[str]) -> str:
        total = 0.0
        for word in self.word.findall(run[0]):
            value = self.values[word]
            total = total * value if total and value in (10, 100) else total + value
        return f"{total:g}"
