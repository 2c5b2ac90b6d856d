"""How an amount of drink is written, in lower case and with digits for number words."""

import re

# The one that is nearest to the amount counts. With none named, it is spirits.
BEVERAGES = {
    "spirits": re.compile(
        r"\b(?:vodka|whiske?y|gin|rum|liquor|spirit|brandy|bourbon|scotch|tequila)s?\b|白酒|高粱|烈酒"
    ),
    "wine": re.compile(r"\b(?:wine|champagne|sherry|sake)s?\b|[红紅黄黃米]酒|葡萄酒"),
    "beer": re.compile(r"\b(?:beer|lager|cider|ale|stout)s?\b|啤酒"),
}

_SERVINGS = (
    r"(?:drinks?|beers?|glass(?:es)?|cans?|cups?|shots?|units?|u|cocktails?|martinis?|bourbons"
    r"|whiskies|whiske?ys|vodkas|gins|rums|alcoholic)\b"
    r"(?! of (?:coffee|tea|water|soda|pop|milk|juice))|杯|罐|听"
)
# The standard drinks in each measure.
MEASURES: dict[str, dict[str, float]] = {
    _SERVINGS: {"spirits": 1, "wine": 1, "beer": 1},
    r"pints?": {"spirits": 8, "wine": 3, "beer": 2},
    r"fifths?|quarts?|bottles?|瓶": {"spirits": 17, "wine": 5, "beer": 1.5},
    r"(?:liter|litre)s?|l\b": {"spirits": 22, "wine": 7, "beer": 3},
    r"gallons?|handles?": {"spirits": 40, "wine": 25, "beer": 10},
    r"cases?": {"spirits": 24, "wine": 24, "beer": 24},
    r"pack(?= of beer)|6.packs?": {"spirits": 6, "wine": 6, "beer": 6},
    r"ounces?|oz": {"spirits": 0.67, "wine": 0.2, "beer": 0.085},
    r"ml|cc|毫升": {"spirits": 0.03, "wine": 0.007, "beer": 0.003},
    r"grams?|g(?![a-z])|克": {"spirits": 0.07, "wine": 0.07, "beer": 0.07},
    r"[两兩]": {"spirits": 1.5, "wine": 0.4, "beer": 0.15},
    r"斤": {"spirits": 15, "wine": 4, "beer": 1.5},
}
# The days in each period.
PERIODS = {
    r"month|月": 30,
    r"we{0,2}k|[周週]|星期": 7,
    r"daily|nightly|day|night|evening|/ ?d\b|(?<=/)d\b|[日天晚餐顿]": 1,
}


def _one_of(options: list[str]) -> str:
    """The group that matches is named after the option's position, as in `option3`."""
    groups = [f"(?P<option{number}>{option})" for number, option in enumerate(options)]
    return f"(?:{'|'.join(groups)})"


def option_in(found: re.Match[str]) -> int:
    """Which of MEASURES a match of AMOUNT holds, or which of PERIODS a match of PERIOD."""
    return int(str(found.lastgroup).removeprefix("option"))


_NUMBER = r"\d+(?:\.\d+)?"
_RANGE_START = rf"(?P<low>{_NUMBER})\s?(?:[-–~至到]|to|or)\s?"
_COUNT = rf"(?P<count>{_NUMBER}|\ba\b|half(?: of)?(?: a)?|半|两(?=[瓶杯斤两罐听]))"
_FILLER = r"\+?[- 余多]?(?:(?:standard|std|single|small|large|mixed|more|or) ){0,3}"
AMOUNT = re.compile(rf"(?:{_RANGE_START})?{_COUNT}{_FILLER}{_one_of(list(MEASURES))}")

# "3 times a week" is how often, and "3 days ago" is when. Neither says how much.
_EACH = r"\b(?:a|per|each|every|most) |/ ?|[每1]|(?=daily|nightly|weekly|monthly|日均|/ ?d\b)"
PERIOD = re.compile(rf"(?:{_EACH}){_one_of(list(PERIODS))}")
OCCASION = re.compile(r"dinner|meal|supper|weekend|sunday|holiday|every (?:few|couple)|餐")

# A fifth of a gallon is a bottle of spirits.
FIFTH = re.compile(
    r"\b1/5(?:th)? (?=(?:of )?(?:vodka|whisk|gin|rum|liquor|brandy|bourbon|tequila))"
)
# "A 12-pack", but no "12 pack-years".
PACK_OF_CANS = re.compile(r"\b(?:a )?(6|12|18|24)[- ]packs?(?! ?(?:year|yr))")
# "EtOH 2-3/wk"
COUNT_WITHOUT_MEASURE = re.compile(r"((?:alcohol|etoh|drinks?)\W{1,3}[\d.-]+) ?(?=/|per |a )")
# "Drinks per week: 28"
COUNT_AFTER_PERIOD = re.compile(
    r"(drinks|units|beers|glasses|cans)( ?(?:/|per |a )(?:day|week|month))"
    r" ?[:?|=]\W*([\d.]+(?:-\d+)?)"
)
