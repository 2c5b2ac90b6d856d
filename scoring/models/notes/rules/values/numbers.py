"""Numbers in a stretch of text, however they are written.

>>> numbers = Numbers({"four": 4, "six": 6, "forty": 40, "五": 5, "八": 8, "十": 10})
>>> numbers.plain("Forty-six, four-six, 五十八, ７２")
'46, 4-6, 58, 72'
"""

import re
from unicodedata import normalize

# These multiply what stands before them: 五十 is five tens.
_MULTIPLIERS = (10, 100, 1000)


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
        return self.numeral.sub(self._digits, normalize("NFKC", text).lower().replace("\xad", "-"))

    def _digits(self, numeral: re.Match[str]) -> str:
        values = [self.values[word] for word in self.word.findall(numeral[0])]
        # 二三 is "two or three".
        if len(values) == 2 and 0 < values[0] < values[1] < _MULTIPLIERS[0]:
            return f"{values[0]:g}-{values[1]:g}"
        total = pending = 0.0
        for value in values:
            if value in _MULTIPLIERS:
                total, pending = total + (pending or 1) * value, 0
            else:
                pending += value
        # 一百五 is 150: a last digit takes the place below the one before it.
        if len(values) > 1 and values[-2] in _MULTIPLIERS:
            pending *= values[-2] / 10
        return f"{total + pending:g}"
