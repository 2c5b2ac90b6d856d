"""Text that Postgres holds and that we could not read or store as it is."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, case, func

from scoring.contract.sources import Column
from scoring.db.connection import driver

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"
# An entry in an index of ours holds little more.
MAX_ID_BYTES = 2000

# The bytes of one character of UTF-8 beyond ASCII, after RFC 3629.
_CHARACTER = (
    r"[\xC2-\xDF][\x80-\xBF]"
    r"|(?:\xE0[\xA0-\xBF]|[\xE1-\xEC\xEE\xEF][\x80-\xBF]|\xED[\x80-\x9F])[\x80-\xBF]"
    r"|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF]{2}"
)
_UTF8 = rf"^(?:[\x01-\x7F]|{_CHARACTER})*$"


def may_hold_bad_bytes(connection: Connection) -> bool:
    """Such a database stores any bytes, and fails the query that would send us bad ones."""
    return driver(connection).info.parameter_status("server_encoding") == "SQL_ASCII"


def sendable(
    connection: Connection, column: Column, text: ColumnElement[Any]
) -> ColumnElement[Any]:
    """A byte that is not UTF-8 is replaced. An id cannot be mended, so a bad one is missing."""
    if may_hold_bad_bytes(connection):
        otherwise = None if column.kind == "id" else _mended(text)
        text = case((text.regexp_match(_UTF8), text), else_=otherwise)
    if column.kind == "id":
        text = case((func.octet_length(text) <= MAX_ID_BYTES, text))
    return text


def _mended(text: ColumnElement[Any]) -> ColumnElement[str]:
    """Put a mark after each good character and in place of each bad byte, then drop the former."""
    marked = func.regexp_replace(text, rf"({_CHARACTER})|[\x80-\xFF]", rf"\1{REPLACEMENT}", "g")
    return func.regexp_replace(marked, f"({_CHARACTER}){REPLACEMENT}", r"\1", "g", type_=Text)
