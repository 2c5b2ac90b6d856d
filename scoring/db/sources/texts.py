"""Text that Postgres holds and that we could not read or store as it is."""

from psycopg import sql
from sqlalchemy import Connection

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


def sendable(connection: Connection, column: Column, text: sql.Composable) -> sql.Composable:
    """A byte that is not UTF-8 is replaced. An id cannot be mended, so a bad one is missing."""
    if may_hold_bad_bytes(connection):
        mended = sql.NULL if column.kind == "id" else _mended(text)
        text = sql.SQL("CASE WHEN {0} ~ {1} THEN {0} ELSE {2} END").format(text, _UTF8, mended)
    if column.kind == "id":
        text = sql.SQL("CASE WHEN octet_length({0}) <= {1} THEN {0} END").format(text, MAX_ID_BYTES)
    return text


def _mended(text: sql.Composable) -> sql.Composable:
    """Put a mark after each good character and in place of each bad byte, then drop the former."""
    replace = sql.SQL("regexp_replace({}, {}, {}, 'g')")
    marked = replace.format(text, rf"({_CHARACTER})|[\x80-\xFF]", rf"\1{REPLACEMENT}")
    return replace.format(marked, f"({_CHARACTER}){REPLACEMENT}", r"\1")
