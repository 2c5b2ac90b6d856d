"""What an Excel number format adds to a number: zeros, separators and words."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

# Text in quotes, an escaped character, or a part that prints nothing of the value: a colour or
# condition, padding, and the marks for thousands and for text.
_TOKEN = re.compile(r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|(?P<silent>\[.*?\]|[_*].|[,@])|.')


@dataclass(frozen=True)
class NumberFormat:
    # What stands before the point: fixed text, with None in the place of each digit.
    whole: tuple[str | None, ...] = (None,)
    least_digits: int = 1
    least_decimals: int = 0
    # Fixed text after the last digit, such as a unit.
    suffix: str = ""
    percent: bool = False

    @property
    def shows_zeros(self) -> bool:
        return self.least_digits > 1 or self.least_decimals > 0

    def show(self, number: float) -> str:
        """As in Excel, except that nothing is rounded away.

        >>> parse_format("000.0").show(41.01)
        '041.01'
        >>> parse_format("00000-0000-00").show(71015523)
        '00071-0155-23'
        """
        # Excel keeps 15 digits. Decimal writes them out with no exponent.
        exact = Decimal(f"{abs(number):.15g}")
        whole, _, decimals = f"{exact:f}".partition(".")
        shown = self._fill_places(whole)
        if decimals or self.least_decimals:
            shown += "." + decimals.ljust(self.least_decimals, "0")
        sign = "-" if number < 0 else ""
        return (sign + shown + self.suffix).strip()

    def _fill_places(self, whole: str) -> str:
        """Digits fill their places from the right, and the first place takes those left over."""
        digits = list(whole.zfill(self.least_digits))
        first = self.whole.index(None)
        shown = ""
        for at, fixed in reversed(list(enumerate(self.whole))):
            if fixed is not None:
                shown = fixed + shown
            elif at == first:
                shown = "".join(digits) + shown
            elif digits:
                shown = digits.pop() + shown
        return shown


@cache
def parse_format(code: str) -> NumberFormat:
    """Of its first section, which is for positive numbers."""
    whole: list[str | None] = []
    zeros = {"whole": 0, "decimals": 0}
    side = "whole"
    fixed = ""
    percent = False
    for token in _TOKEN.finditer(re.sub("(?i)general", "#", code)):
        if token[0] == ";":
            break
        if token[0] in ("E", "e", "/"):
            # Scientific notation and fractions show no zeros of the value's own.
            return NumberFormat()
        if token[0] in ("0", "#", "?"):
            zeros[side] += token[0].count("0")
            if side == "whole":
                whole += [fixed, None]
            fixed = ""
        elif token[0] == ".":
            side = "decimals"
        elif token[0] == "%":
            percent = True
        elif not token["silent"]:
            # The text inside its quotes or after its backslash, or else the character itself.
            fixed += token[token.lastgroup or 0]
    if not whole:
        return NumberFormat(percent=percent)
    return NumberFormat(tuple(whole), zeros["whole"], zeros["decimals"], fixed, percent)
