"""How an age is written, in lower case and with digits for number words."""

import re

NUMBER = re.compile(r"\d{1,3}")
# "5F" is a catheter and "98.6 F" a temperature.
NO_AGE = re.compile(r"(?:\d|\d+\.\d+) ?[mf]")
NEWBORN = re.compile("new|neonat|infant|baby|新生")
# Only as much of a unit as tells it from the others.
UNIT = re.compile(r"(?<![a-z])(?:y|mo|m(?=\.o)|w(?=e+k|k)|d(?=ay)|h(?=our))|[岁歲月天小]")
# Any other unit is a year.
UNITS_PER_YEAR = {"mo": 12, "m": 12, "月": 12, "w": 52, "d": 365, "天": 365, "h": 8760, "小": 8760}
