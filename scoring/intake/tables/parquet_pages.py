"""How large a Parquet file's pages are once unpacked, which Polars does not tell beforehand.

A file of a few kilobytes can hold a page of gigabytes. The sizes are in the footer and in each
page's header. Both are Thrift structs in the compact protocol, with fields numbered as in the
format's parquet.thrift.
"""

import os
from pathlib import Path
from typing import Any, BinaryIO

# Field numbers, under the struct that has each. FileMetaData:
_ROW_GROUPS = 4
# RowGroup:
_CHUNKS = 1
# ColumnChunk:
_METADATA = 3
# ColumnMetaData:
_PATH = 3
_UNPACKED = 6
_PACKED = 7
_FIRST_DATA_PAGE = 9
_DICTIONARY_PAGE = 11
# PageHeader:
_PAGE_UNPACKED = 2
_PAGE_PACKED = 3

# Thrift's types.
_TRUE = 1
_FALSE = 2
_BYTE = 3
_I16 = 4
_I32 = 5
_I64 = 6
_DOUBLE = 7
_BINARY = 8
_LIST = 9
_STRUCT = 12
_FIXED_BYTES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}
# In the place of a list's length, this says that the length follows.
_LONG_LIST = 15


def column_with_page_over(path: Path, limit: int) -> str | None:
    """Raises ValueError if the file is damaged."""
    with path.open("rb") as file:
        # The file ends with the footer, the footer's length, and PAR1.
        file.seek(-8, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, os.SEEK_END)
        try:
            for group in _struct(file)[_ROW_GROUPS]:
                for chunk in group[_CHUNKS]:
                    column = chunk[_METADATA]
                    if column[_UNPACKED] > limit and _largest_page(file, column) > limit:
                        return str(column[_PATH][0].decode())
        except (LookupError, TypeError, RecursionError) as error:
            raise ValueError from error
    return None


def _largest_page(file: BinaryIO, column: dict[int, Any]) -> int:
    start = column.get(_DICTIONARY_PAGE) or column[_FIRST_DATA_PAGE]
    file.seek(start)
    largest = 0
    while file.tell() < start + column[_PACKED]:
        page = _struct(file)
        largest = max(largest, page[_PAGE_UNPACKED])
        file.seek(abs(page[_PAGE_PACKED]), os.SEEK_CUR)
    return largest


def _struct(file: BinaryIO) -> dict[int, Any]:
    """Each field starts with a byte: the step from the last field's number, and the type."""
    fields: dict[int, Any] = {}
    number = 0
    while head := file.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _signed(file)
        if kind in (_TRUE, _FALSE):
            # A boolean field has its value in its type.
            fields[number] = kind == _TRUE
        else:
            fields[number] = _value(file, kind)
    return fields


def _value(file: BinaryIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        return _signed(file)
    if kind == _BINARY:
        return file.read(_unsigned(file))
    if kind == _STRUCT:
        return _struct(file)
    if kind == _LIST:
        count, item_kind = divmod(file.read(1)[0], 16)
        if count == _LONG_LIST:
            count = _unsigned(file)
        return [_value(file, item_kind) for _ in range(count)]
    return file.read(_FIXED_BYTES[kind])


def _unsigned(file: BinaryIO) -> int:
    """Seven bits to a byte, lowest first. The eighth bit says that more follow.

    >>> from io import BytesIO
    >>> _unsigned(BytesIO(bytes([128 + 44, 2])))
    300
    """
    more, bits = divmod(file.read(1)[0], 128)
    return bits + 128 * _unsigned(file) if more else bits


def _signed(file: BinaryIO) -> int:
    """Zigzag order: 0, -1, 1, -2 and so on."""
    half, negative = divmod(_unsigned(file), 2)
    return -half - 1 if negative else half
