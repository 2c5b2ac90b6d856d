"""FHIR's data types, with only the elements that we read. The decoder passes over all others."""

from decimal import Decimal
from typing import Annotated

import msgspec


class Fault(Exception):
    """What is wrong with a resource, in words that quote none of it."""


class Element(msgspec.Struct, rename="camel", kw_only=True, omit_defaults=True, gc=False):
    pass


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Identifier(Element):
    system: str = ""
    value: str = ""


class Reference(Element):
    reference: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    identifier: Identifier | None = None
    display: str = ""


class Period(Element):
    start: str = ""
    end: str = ""


class Quantity(Element):
    # A Decimal keeps the digits as they were reported: 5.0 stays 5.0.
    value: Decimal | None = None
    comparator: str = ""
    unit: str = ""
    system: str = ""
    code: str = ""


class Range(Element):
    low: Quantity | None = None
    high: Quantity | None = None


class Attachment(Element):
    content_type: str = ""
    data: str = ""
    url: str = ""
    creation: str = ""


class Extension(Element):
    url: str = ""
    value_string: str = ""
    value_code: str = ""
    value_date_time: str = ""
    value_coding: Coding | None = None
    extension: tuple["Extension", ...] = ()


class Meta(Element):
    last_updated: str = ""


def extension_of(extensions: tuple[Extension, ...], ending: str) -> Extension:
    """The first whose URL ends so, or an empty one."""
    return next((one for one in extensions if one.url.endswith(ending)), Extension())
