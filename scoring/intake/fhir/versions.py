"""A JSON text as versions of resources. Bundles are unpacked, and other types are counted."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Union

import msgspec
from xxhash import xxh3_128_hexdigest

from scoring.intake.fhir.references import by_urn, plain
from scoring.intake.fhir.resources import TYPES, Bundle, Request
from scoring.intake.fhir.resources.base import Resource, type_of
from scoring.intake.fhir.texts import Place

Text = bytes | msgspec.Raw

_decode = msgspec.json.Decoder(Union[(Bundle, *TYPES.values())]).decode
_is_type = re.compile(r"[A-Z][a-z][A-Za-z]{1,50}").fullmatch


class Version(msgspec.Struct, gc=False):
    """A resource as one export has it."""

    kind: str
    reference: str
    place: Place
    # None if it is listed as deleted.
    resource: Resource | None
    last_updated: str = ""
    # What other bundles may call it.
    alias: str | None = None
    # The references of the resources in its bundle, by their URLs there.
    neighbours: Mapping[str, str] | None = None


def versions_in(text: Text, place: Place, skipped: Counter[str], url: str = "") -> list[Version]:
    """`url` is the text's in its bundle."""
    try:
        resource = _decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        skipped[_type_to_skip(text, place, error)] += 1
        return []
    if isinstance(resource, Bundle):
        return list(_unpacked(resource, place, skipped))
    kind = type(resource).__name__
    is_urn = url and url.startswith("urn:")
    if not resource.id:
        # One that is yet to be created has no id. Its content is the same at each import.
        named = by_urn(kind, url) if is_urn else plain(url)
        resource.id = named.rpartition("/")[2] or xxh3_128_hexdigest(bytes(text))
    updated = resource.meta.last_updated if resource.meta else ""
    version = Version(kind, f"{kind}/{resource.id}", place, resource, updated)
    if is_urn and by_urn(kind, url) != version.reference:
        version.alias = by_urn(kind, url)
    return [version]


def _unpacked(bundle: Bundle, place: Place, skipped: Counter[str]) -> Iterator[Version]:
    neighbours: dict[str, str] = {}
    entries = list(enumerate(bundle.entry, start=1))
    # A history has the latest version first.
    for number, entry in reversed(entries) if bundle.type == "history" else entries:
        here = Place(place.piece, place.lines, number)
        if entry.request and entry.request.method == "DELETE":
            yield from _deletion(bundle, entry.request, here)
        elif entry.resource:
            for version in versions_in(entry.resource, here, skipped, entry.full_url):
                # Those of a bundle within this one have their own.
                if version.neighbours is None:
                    version.neighbours = neighbours
                    if entry.full_url:
                        neighbours[entry.full_url] = version.reference
                yield version


def _deletion(bundle: Bundle, request: Request, place: Place) -> Iterator[Version]:
    reference = plain(request.url)
    kind, _, identity = reference.partition("/")
    if "?" in request.url or not identity:
        raise place.refusal("a deletion must name one resource, as in Condition/7")
    if kind in TYPES:
        when = bundle.meta.last_updated if bundle.meta else ""
        yield Version(kind, reference, place, None, when, neighbours={})


def _type_to_skip(text: Text, place: Place, error: Exception) -> str:
    """Of a text that could not be decoded. If it is not simply of another type, it is refused."""
    try:
        kind = type_of(text)
    except msgspec.ValidationError:
        kind = ""
    except msgspec.DecodeError as broken:
        raise _line_of(broken, text, place).refusal("this is not whole and valid JSON") from None
    except (UnicodeDecodeError, RecursionError) as cause:
        kind, error = "", cause
    if isinstance(error, UnicodeDecodeError):
        raise place.refusal("this is not UTF-8, as FHIR must be")
    if isinstance(error, RecursionError):
        raise place.refusal("it is nested too deep, by about 1,000 levels or more")
    if kind in TYPES or kind == "Bundle":
        raise place.refusal(f"this is not an R4 {kind}. {str(error).rstrip('.')}")
    if not _is_type(kind):
        raise place.refusal("this is not a FHIR resource, which is an object with a resourceType")
    return kind


def _line_of(error: msgspec.DecodeError, text: Text, place: Place) -> Place:
    """In a text of many lines, the one at fault. A text that is cut short fails in its last."""
    byte = re.search(r"\(byte (\d+)\)", str(error))
    before = bytes(text)[: int(byte[1])] if byte else bytes(text).rstrip()
    return Place(place.piece, place.lines + before.count(b"\n"), place.entry)
