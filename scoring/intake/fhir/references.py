"""The ways in which one resource names another, each brought to one form.

A name is a plain reference such as `Encounter/7`, or an alias such as `Encounter?3f2a…`, which
stands for an identifier or an event. An alias begins with the type of the resources that have it.
"""

from collections.abc import Mapping
from urllib.parse import unquote

from xxhash import xxh3_128_hexdigest

from scoring.intake.fhir.datatypes import Identifier, Reference

_BY_IDENTIFIER = "identifier="


def normalize(reference: Reference, kind: str, in_bundle: Mapping[str, str]) -> str:
    """Rewrite the reference as a name. `kind` is the type that is meant, where it names none.

    >>> normalize(Reference(reference="https://a.org/r4/Patient/7/_history/2"), "Patient", {})
    'Patient/7'
    """
    text = reference.reference
    if text in in_bundle:
        name = in_bundle[text]
    elif "?" in text:
        name = _conditional(text)
    elif text.count("/") == 1 or text.startswith("#"):
        return text
    elif text.startswith("urn:"):
        name = by_urn(kind, text)
    elif text:
        name = plain(text) if "/" in text else f"{kind}/{text}"
    elif reference.identifier and reference.identifier.value:
        name = alias(kind, reference.identifier.system, reference.identifier.value)
    else:
        name = ""
    reference.reference = name
    return name


def plain(url: str) -> str:
    """Without the server's address and the version."""
    return "/".join(url.partition("/_history")[0].split("/")[-2:])


def alias(kind: str, *parts: str) -> str:
    """A digest, so that it is short and has no space in it."""
    return f"{kind}?{xxh3_128_hexdigest('|'.join(parts).encode())}"


def by_urn(kind: str, urn: str) -> str:
    """Outside its bundle, a urn:uuid is as a rule the resource's id."""
    return f"{kind}/{urn.rpartition(':')[2]}"


def aliases_of(kind: str, identifiers: tuple[Identifier, ...]) -> list[str]:
    return [alias(kind, one.system, one.value) for one in identifiers if one.value]


def _conditional(url: str) -> str:
    """As in Patient?identifier=SYSTEM|VALUE. Any other search gives a name that nothing has."""
    address, _, search = url.partition("?")
    kind = address.rpartition("/")[2]
    if not search.startswith(_BY_IDENTIFIER):
        return url
    system, _, value = unquote(search.removeprefix(_BY_IDENTIFIER)).rpartition("|")
    return alias(kind, system, value)
