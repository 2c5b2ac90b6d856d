"""The text in a document's attachments. Markup is kept, since the notes model reads it."""

from collections.abc import Sequence
from email.message import Message
from functools import lru_cache

import pybase64

from scoring.intake.fhir.datatypes import Attachment, Fault
from scoring.intake.fhir.reading import Remark
from scoring.intake.tables.rows import MAX_CELL_CHARACTERS

# The plainest comes first.
_READABLE = (
    "text/plain",
    "text/markdown",
    "text/html",
    "application/xhtml+xml",
    "text/rtf",
    "application/rtf",
)


def text_of(attachments: Sequence[Attachment], charset: str) -> str:
    """Attachments of different types are one document, so only the plainest type is read."""
    by_type: dict[str, list[Attachment]] = {}
    for one in attachments:
        by_type.setdefault(_parsed(one.content_type)[0], []).append(one)
    for wanted in filter(by_type.__contains__, _READABLE):
        parts = [_decoded(one, charset) for one in by_type[wanted] if one.data]
        text = "\n\n".join(dict.fromkeys(parts))
        if len(text) > MAX_CELL_CHARACTERS:
            raise Fault(f"its text is longer than {MAX_CELL_CHARACTERS:,} characters")
        if text and not text.isspace():
            return text
    return ""


def why_no_text(attachments: Sequence[Attachment]) -> Remark:
    if any(one.url and not one.data for one in attachments):
        return Remark.ONLY_A_URL
    if any(one.data and _parsed(one.content_type)[0] not in _READABLE for one in attachments):
        return Remark.NOT_TEXT
    return Remark.NO_TEXT


@lru_cache(maxsize=100)
def _parsed(content_type: str) -> tuple[str, str | None]:
    """The media type and its charset."""
    header = Message()
    header["Content-Type"] = content_type or "application/octet-stream"
    return header.get_content_type(), header.get_content_charset()


def _decoded(attachment: Attachment, charset: str) -> str:
    declared = _parsed(attachment.content_type)[1]
    try:
        data = pybase64.b64decode("".join(attachment.data.split()), validate=True)
    except ValueError:
        raise Fault("an attachment's data is not base64") from None
    try:
        text = data.decode(declared or charset)
    except LookupError:
        raise Fault("an attachment's charset is not one that is known") from None
    except ValueError:
        if declared:
            raise Fault("an attachment is not in the charset that it declares") from None
        raise Fault(
            f"an attachment declares no charset and is not in {charset}. Name the charset of "
            "such attachments with --encoding"
        ) from None
    # Windows programs put a mark before their text, and end RTF with a NUL.
    return text.removeprefix("\ufeff").rstrip("\0")
