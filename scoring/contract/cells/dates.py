"""Dates as people and spreadsheets write them."""

from datetime import date

import polars as pl

# Excel counts days from here.
_SERIAL_ZERO = date(1899, 12, 30)
# A count is taken for a date from 1906 to 2099, since a smaller number may be a year.
FIRST_SERIAL = 2200
_LAST_SERIAL = 73_050
# 9999-12-31.
_OPEN_END_SERIAL = 2_958_465
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def read_dates(word: pl.Series, day_first: bool) -> pl.Expr:
    """`word` is trimmed and in lower case. Null where it is no date. A time of day is dropped.

    >>> words = pl.Series(["wed, march 4th, 2020", "04.03.2020 10:30", "20200304", "43894"])
    >>> pl.select(read_dates(words, day_first=True)).to_series().unique().to_list()
    [datetime.date(2020, 3, 4)]
    """
    day = _year_first(_without_trimmings(word), day_first)
    parts = day.str.extract(r"^([1-9]\d{3}[-/.年]\d\d?[-/.月]\d\d?)日?$")
    written = parts.str.replace_all(r"\D", "-").str.to_date("%Y-%m-%d", strict=False)
    return pl.coalesce(written, _serial_date(word))


def _without_trimmings(word: pl.Series) -> pl.Series:
    """Less the time of day, the ending of an ordinal, and the weekday."""
    day = word.str.replace(r",?[ t]\d\d?:\d\d.*$", "")
    day = day.str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
    return day.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")


def _year_first(day: pl.Series, day_first: bool) -> pl.Series:
    # From "march 4, 2020" to "4 mar 2020", to "2020-mar-4", to "2020-3-4".
    day = day.str.replace(r"^([a-z]{3})[a-z]*\.? (\d\d?),? (\d{4})$", "$2 $1 $3")
    day = day.str.replace(r"^(\d\d?)[- ]?([a-z]{3})[a-z]*\.?,?[- ]?(\d{4})$", "$3-$2-$1")
    day = day.str.replace_many(_MONTHS, [str(number) for number in range(1, 13)])
    # 20200304
    day = day.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "$1-$2-$3")
    # 04/03/2020
    order = "$3-$2-$1" if day_first else "$3-$1-$2"
    return day.str.replace(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$", order)


def _serial_date(word: pl.Series) -> pl.Expr:
    """Excel's count of days, such as 43894.5 for noon on 2020-03-04."""
    days = word.str.extract(r"^([1-9]\d{3,6})(?:[.,]\d+)?$").cast(pl.Int32, strict=False)
    likely = days.is_between(FIRST_SERIAL, _LAST_SERIAL) | (days == _OPEN_END_SERIAL)
    return pl.lit(_SERIAL_ZERO) + pl.duration(days=pl.when(likely).then(days))
