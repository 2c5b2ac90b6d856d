"""Files as resources, a bounded batch at a time. Bundles are unpacked, and other types counted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import Union

import msgspec

from scoring.contract.cells.values import MAX_ID_CHARACTERS
from scoring.intake.fhir.datatypes import Fault
from scoring.intake.fhir.references import by_urn, normalize, plain
from scoring.intake.fhir.resources import TYPES, Bundle, BundleEntry, Heading
from scoring.intake.fhir.resources.base import Resource
from scoring.intake.fhir.texts import Place, texts_of

BYTES_PER_BATCH = 32_000_000
RESOURCES_PER_BATCH = 30_000

_decode = msgspec.json.Decoder(Union[(Bundle, *TYPES.values())]).decode
_is_id = re.compile(rf"[^\s/]{{1,{MAX_ID_CHARACTERS}}}").fullmatch
_is_type = re.compile(r"[A-Z][A-Za-z]{1,50}").fullmatch
_NO_BUNDLE: Mapping[str, str] = {}


class Version(msgspec.Struct, gc=False):
    """A resource as one export has it."""

    reference: str
    place: Place
    # None if it is listed as deleted.
    resource: Resource | None
    last_updated: str = ""
    # What other bundles may call it.
    alias: str | None = None


@dataclass
class Batch:
    versions: list[Version] = field(default_factory=list)
    # Every resource that these are, or may draw on.
    names: set[str] = field(default_factory=set)
    size: int = 0


class Unpacker:
    def __init__(self, charset: str) -> None:
        self.charset = charset
        self.skipped = Counter[str]()
        self._batch = Batch()

    def batches(self, paths: list[Path], progress: Callable[[float], None]) -> Iterator[Batch]:
        sizes = [path.stat().st_size for path in paths]
        done, total = 0, sum(sizes) or 1
        for path, size in zip(paths, sizes, strict=True):
            progress(done / total)
            for line, text in texts_of(path):
                place = Place(path, line)
                decoded = self._decoded(text, place)
                if isinstance(decoded, Bundle):
                    yield from self._unpack(decoded, place)
                elif decoded:
                    self._add(self._version(decoded, text, place), len(text), _NO_BUNDLE)
                    if self._is_full():
                        yield self._take()
            done += size
        if self._batch.versions:
            yield self._take()

    def batch_of(self, bodies: list[tuple[str, str | None]], path: Path) -> Batch:
        """Of resources that were kept to be read again, each with its alias."""
        for body, alias in bodies:
            version = self._version(_decode(body), b"", Place(path, 0))
            version.alias = alias
            self._add(version, len(body), _NO_BUNDLE)
        return self._take()

    def _unpack(self, bundle: Bundle, place: Place) -> Iterator[Batch]:
        versions, in_bundle = [], {}
        entries = list(enumerate(bundle.entry, start=1))
        # A history has the latest version first.
        for number, entry in reversed(entries) if bundle.type == "history" else entries:
            here = Place(place.path, place.line, number)
            if entry.request and entry.request.method == "DELETE":
                versions += [(version, 0) for version in self._deletion(bundle, entry, here)]
                continue
            decoded = self._decoded(entry.resource, here) if entry.resource else None
            if isinstance(decoded, Bundle):
                yield from self._unpack(decoded, here)
            elif decoded:
                version = self._version(decoded, entry.resource, here, entry.full_url)
                versions.append((version, len(entry.resource)))
                if entry.full_url:
                    in_bundle[entry.full_url] = version.reference
        for version, size in versions:
            self._add(version, size, in_bundle)
            if self._is_full():
                yield self._take()

    def _deletion(self, bundle: Bundle, entry: BundleEntry, place: Place) -> list[Version]:
        url = entry.request.url if entry.request else ""
        kind, _, identity = plain(url).partition("/")
        if "?" in url or not _is_id(identity):
            raise place.refusal("a deletion must name one resource, as in Condition/7")
        when = bundle.meta.last_updated if bundle.meta else ""
        return [Version(plain(url), place, None, when)] if kind in TYPES else []

    def _decoded(self, text: bytes | msgspec.Raw, place: Place) -> Resource | Bundle | None:
        """None for a type that we skip."""
        try:
            try:
                decoded: Resource | Bundle = _decode(text)
                return decoded
            except msgspec.ValidationError as error:
                kind = msgspec.json.decode(text, type=Heading).resource_type
                if kind in TYPES or kind == "Bundle":
                    raise place.refusal(f"this is not an R4 {kind}. {error}") from None
        except msgspec.ValidationError:
            kind = ""
        except msgspec.DecodeError as error:
            raise _line_of(error, text, place).refusal("this is not whole and valid JSON") from None
        except UnicodeDecodeError:
            raise place.refusal("this is not UTF-8, as FHIR must be") from None
        if not _is_type(kind):
            raise place.refusal(
                "this is not a FHIR resource, which is an object with a resourceType"
            )
        self.skipped[kind] += 1
        return None

    def _version(
        self, resource: Resource, text: bytes | msgspec.Raw, place: Place, url: str = ""
    ) -> Version:
        kind = type(resource).__name__
        named = by_urn(kind, url) if url.startswith("urn:") else plain(url) if url else None
        if not resource.id:
            # One that is yet to be created has no id. Its content is the same at each import.
            content = blake2b(text, digest_size=16)
            resource.id = named.rpartition("/")[2] if named else content.hexdigest()
        if not _is_id(resource.id):
            raise place.refusal(
                f"its id has a space or a slash, or over {MAX_ID_CHARACTERS} characters"
            )
        reference = f"{kind}/{resource.id}"
        updated = resource.meta.last_updated if resource.meta else ""
        alias = named if named != reference and url.startswith("urn:") else None
        return Version(reference, place, resource, updated, alias)

    def _add(self, version: Version, size: int, in_bundle: Mapping[str, str]) -> None:
        batch, resource = self._batch, version.resource
        batch.versions.append(version)
        batch.size += size
        batch.names.add(version.reference)
        if resource is None or resource.is_void():
            return
        for reference, kind in resource.links():
            if reference:
                batch.names.add(normalize(reference, kind, in_bundle))
        try:
            batch.names.update(resource.originals(self.charset))
        except Fault as fault:
            raise version.place.refusal(str(fault)) from None

    def _is_full(self) -> bool:
        batch = self._batch
        return batch.size > BYTES_PER_BATCH or len(batch.versions) >= RESOURCES_PER_BATCH

    def _take(self) -> Batch:
        batch, self._batch = self._batch, Batch()
        return batch


def _line_of(error: msgspec.DecodeError, text: bytes | msgspec.Raw, place: Place) -> Place:
    """In a text of many lines, the one at fault. A text that is cut short fails in its last."""
    byte = re.search(r"\(byte (\d+)\)", str(error))
    before = bytes(text)[: int(byte[1])] if byte else bytes(text).rstrip()
    return Place(place.path, place.line + before.count(b"\n"), place.entry)
