"""Numbers in a stretch of text, however they are written.

>>> numbers = Numbers({"four": 4, "six": 6, "forty": 40, "五": 5, "八": 8, "十": 10})
>>> numbers.plain("Forty-six, four-six, 五十八, ７２")
'46, 4-6, 58, 72'
"""

import re
from unicodedata import normalize

# These multiply what stands before them: 五十 is five tens.
_MULTIPLIERS = (10, 100)


class Numbers:
    def __init__(self, values: dict[str, float]) -> None:
        """`values` is the lexicon's table of number words."""
        self.values = values
        english = "|".join(re.escape(word) for word in values if word.isascii())
        chinese = "".join(word for word in values if len(word) == 1 and not word.isascii())
        self.word = re.compile(rf"\b(?:{english})\b|[{chinese}]")
        # "Four to six" and "four-six" are two numbers, but "forty-six" is one.
        self.numeral = re.compile(rf"\b\w+ty[- ](?:{english})\b|\b(?:{english})\b|[{chinese}]+")

    def plain(self, text: str) -> str:
        """In lower case and plain width, with digits for number words."""
        return self.numeral.sub(self._digits, normalize("NFKC", text).lower())

    def _digits(self, numeral: re.Match[str]) -> str:
        total = 0.0
        for word in self.word.findall(numeral[0]):
            value = self.values[word]
            if total and value in _MULTIPLIERS:
                total *= value
            else:
                total += value
        return f"{total:g}"
