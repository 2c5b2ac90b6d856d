"""Lists of text in Postgres's own notation for arrays."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import BindParameter, bindparam
from sqlalchemy.types import UserDefinedType

# Postgres's text has no NUL, so that can stand between the elements until they are escaped.
_BETWEEN = "\0"
# The backslash comes first, as the others add some.
_ESCAPES = {"\\": "\\\\", '"': '\\"', _BETWEEN: '","'}


class _WrittenArray(UserDefinedType[Any]):
    """The type of a parameter that is already in the notation."""

    cache_ok = True
    render_bind_cast = True

    def __init__(self, element_type: str) -> None:
        self.element_type = element_type

    def get_col_spec(self, **_: Any) -> str:
        return f"{self.element_type}[]"


def array_of(
    values: Sequence[str] | pl.Series, element_type: str = "text", name: str | None = None
) -> BindParameter[Any]:
    """One parameter for many ids, as in `column == any_(array_of(ids))`.

    It is written whole, since the driver would quote a batch's ids one at a time in Python.
    """
    if isinstance(values, pl.Series):
        values = values.drop_nulls().cast(pl.String).to_list()
    elements = _BETWEEN.join(values)
    for character, escaped in _ESCAPES.items():
        elements = elements.replace(character, escaped)
    written = f'{{"{elements}"}}' if values else "{}"
    return bindparam(name, written, type_=_WrittenArray(element_type))


def array_notation(name: str) -> pl.Expr:
    """A column of lists as text.

    >>> pl.DataFrame({"codes": [["I10", "a,b"], []]}).select(array_notation("codes")).rows()
    [('{"I10","a,b"}',), ('{}',)]
    """
    lists = pl.col(name)
    elements = lists.list.join(_BETWEEN).str.replace_many(_ESCAPES)
    written = pl.lit('{"') + elements + '"}'
    return pl.when(lists.list.len() == 0).then(pl.lit("{}")).otherwise(written).alias(name)
