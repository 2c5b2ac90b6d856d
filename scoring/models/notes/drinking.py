"""How much a stretch of text says that someone drinks."""

import re

# Three drinks a day count as abuse.
HEAVY_PER_DAY = 3

_SPIRITS = r"vodka|whiske?y|gin\b|rum\b|liquor|spirit|brandy|bourbon|scotch|tequila|白酒|高粱|烈酒"
_BEER = r"beer|lager|cider|ale\b|啤酒"
_WINE = r"wine|[红紅黄黃米]酒|葡萄酒"
_SERVINGS = (
    r"(?:drinks?|beers?|glass(?:es)?|cans?|cups?|shots?|units?|u|cocktails?|martinis?|bourbons"
    r"|whiskies|alcoholic)\b(?! of (?:coffee|tea|water|soda|pop|milk|juice))|杯|罐|听"
)
# Standard drinks in each measure of spirits, of wine and of beer.
_MEASURES = {
    _SERVINGS: (1, 1, 1),
    r"pints?": (8, 3, 2),
    r"fifths?|quarts?|bottles?|瓶": (17, 5, 1.5),
    r"(?:liter|litre)s?|l\b": (22, 7, 3),
    r"gallons?|handles?": (40, 25, 10),
    r"cases?": (24, 24, 24),
    r"pack(?= of beer)|6.packs?": (6, 6, 6),
    r"ounces?|oz": (0.67, 0.2, 0.085),
    r"ml|cc|毫升": (0.03, 0.007, 0.003),
    r"grams?|g(?![a-z])|克": (0.07, 0.07, 0.07),
    r"[两兩]": (1.5, 0.4, 0.15),
    r"斤": (15, 4, 1.5),
}
_DAYS = {
    r"month|月": 30,
    r"we{0,2}k|[周週]|星期": 7,
    r"daily|nightly|day|night|evening|/ ?d\b|[日天晚餐顿]": 1,
}
_OCCASIONS = r"dinner|meal|supper|weekend|sunday|holiday|every (?:few|couple)|餐"
_COUNT = (
    r"(?:(\d+(?:\.\d+)?)\s?(?:[-–~至到]|to|or)\s?)?(\d+(?:\.\d+)?|\ba\b|half(?: of)?(?: a)?|半)"
)
_AMOUNT = re.compile(
    rf"{_COUNT}\+?[- 余多]?(?:(?:standard|single|small|large|mixed|more|or) ){{0,3}}"
    rf"(?:{'|'.join(f'({measure})' for measure in _MEASURES)})"
)
# "3 times a week" is how often, and "3 days ago" is when. Neither says how much.
_PERIOD = re.compile(
    rf"(?:\b(?:a|per|each|every|most) |/ ?|[每1]|(?=daily|nightly|weekly|monthly|日均|/ ?d\b))"
    rf"(?:{'|'.join(f'({period})' for period in _DAYS)})"
)


def drinks_per_day(clause: str) -> float | None:
    """`clause` is in lower case, with digits for number words."""
    clause = re.sub(r"\b(?:a )?(6|12|18|24)[- ]packs?(?! ?(?:year|yr))", r"\1 cans", clause)
    amount = _AMOUNT.search(clause)
    if not amount:
        # "EtOH 2-3/wk"
        amount = _AMOUNT.search(
            clause := re.sub(
                r"((?:alcohol|etoh|drinks?)\W{1,3}[\d.-]+) ?(?=/|per |a )", r"\1 drinks ", clause
            )
        )
    if not amount:
        return None
    period = _PERIOD.search(clause, amount.end(), amount.end() + 40) or _PERIOD.search(clause)
    counts = [_count(written) for written in amount.groups()[:2] if written]
    drink = next(
        (n for n, kind in enumerate((_SPIRITS, _WINE, _BEER)) if re.search(kind, clause)), 0
    )
    measure = list(_MEASURES.values())[(amount.lastindex or 0) - 3]
    drinks = sum(counts) / len(counts) * measure[drink]
    if period:
        return drinks / list(_DAYS.values())[(period.lastindex or 0) - 1]
    # "A glass of wine with dinner" is little, however often.
    return drinks if drinks < HEAVY_PER_DAY and re.search(_OCCASIONS, clause) else None


def _count(written: str) -> float:
    return float(written) if written[0].isdigit() else 1 if written == "a" else 0.5
