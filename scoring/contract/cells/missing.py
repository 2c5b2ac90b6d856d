"""The ways in which a cell says that it has no value."""

import polars as pl

from scoring.contract.sources import Column

# How R, pandas, SQL exports and Excel write a missing value. In free text these are just text.
MISSING = ["", "na", "n/a", "nan", "null", "\\n", "#n/a"]
# How people do.
UNKNOWN = [
    *("unknown", "unk", "u", "not known", "not recorded", "not stated", "not done", "missing"),
    *("declined", "refused", "?", "-", "--", "未知", "不详"),
]
# A formula that failed: #DIV/0!, #NAME? and their like in any language, or LibreOffice's Err:502.
_FAILED_FORMULA = r"^(?:#[¡¿]?\p{L}[\p{L}/0]*[!?]|#n/[abd]|#nv|#getting_data|err:\d{3})$"
# Left empty, these say that the patient is alive, or that the period goes on.
OPEN_ENDED = ("death_date", "end_date")


def is_missing(column: Column, word: pl.Series) -> pl.Series:
    """`word` is the cell's text, trimmed and in lower case."""
    failed = word.str.contains(_FAILED_FORMULA)
    if column.kind in ("id", "text"):
        return (word == "") | failed
    if column.default:
        # An unknown status must not turn into "paid".
        return word.is_in(MISSING)
    if column.kind in ("system", "code", "codes") or column.name in OPEN_ENDED:
        return word.is_in(MISSING) | failed
    return word.is_in(MISSING + UNKNOWN) | failed
