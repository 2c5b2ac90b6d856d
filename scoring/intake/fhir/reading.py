"""What a resource can ask for while it is turned into rows."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo

from scoring.contract.cells.values import MAX_ID_CHARACTERS
from scoring.intake.fhir.datatypes import Fault, Meta, Reference
from scoring.intake.fhir.dates import Calendar
from scoring.intake.fhir.ledger import Entry, Known

_NOTHING = Entry("")


class Remark(StrEnum):
    """What is counted for the user, each in words that can follow "Resources"."""

    VOID = "that were entered in error, cancelled or never carried out, and are not stored"
    OUTDATED = "that are older than the version already imported, and were passed over"
    TWIN = "that repeat what another resource holds, and count once"
    NO_PATIENT = "that name no patient, and are not stored"
    OF_ANOTHER = "whose focus is another person than their patient, and are not stored"
    NO_DATE = "that have no date, and are not stored"
    NO_CODE = "that have no code, and are not stored"
    NO_VALUE = "that have no value, and are not stored"
    NO_SETTING = "whose class and type are not known, so that none counts as a stay or a visit"
    ONLY_A_URL = "whose attachment is only a URL, which is never fetched"
    NOT_TEXT = "whose attachment is not text, HTML or RTF, and is not read"
    NO_TEXT = "that have no text, and are not stored"
    DATED_BY_US = "that give no date, and were dated by their last update or else today"


@dataclass(frozen=True)
class Options:
    # The name of the site's time zone, if it has given one.
    zone: str | None
    today: str
    # Of an attachment that declares none.
    charset: str


class Reading:
    """One batch's state. `entry` is that of the resource in hand, which fills it in."""

    def __init__(self, known: Known, options: Options) -> None:
        self.known = known
        self.options = options
        self.calendar = Calendar(ZoneInfo(options.zone) if options.zone else None)
        self.first_day = self.calendar.first_day
        self.last_day = self.calendar.last_day
        self.remarks = Counter[tuple[Remark, str]]()
        self.entry = _NOTHING
        # Those inside the resource in hand.
        self.contained: dict[str, Entry] = {}
        # Whether the rows hold more of other resources than an Encounter's setting.
        self.borrowed = False

    def remark(self, remark: Remark) -> None:
        self.remarks[remark, self.entry.reference.partition("/")[0]] += 1

    def patient(self, subject: Reference | None) -> str | None:
        name = subject.reference if subject else ""
        entry = self.known.entries.get(name)
        if entry and entry.patient_id:
            patient = entry.patient_id
        elif name.startswith("Patient/"):
            # The patient may come later, or from a table.
            owners = self.known.named(name)
            patient = (owners and owners[0].patient_id) or name.removeprefix("Patient/")
            if not 0 < len(patient) <= MAX_ID_CHARACTERS:
                raise Fault(f"its patient's id is not of 1 to {MAX_ID_CHARACTERS} characters")
        elif subject and name.startswith("Patient?"):
            return self._patient_by_identifier(subject)
        else:
            self.remark(Remark.NO_PATIENT)
            return None
        self.entry.patient_id = patient
        return patient

    def _patient_by_identifier(self, subject: Reference) -> str | None:
        """Once found it stays found, as on a server, though the patient's identifiers change."""
        found = self.known.named(subject.reference)
        if not found:
            self.borrow(subject.reference)
            return None
        if len({entry.patient_id for entry in found}) > 1:
            raise Fault("it names its patient by an identifier that several patients have")
        subject.reference = found[0].reference
        return self.patient(subject)

    def setting(self, encounter: Reference | None) -> str | None:
        return self._look_up(encounter.reference).setting if encounter else None

    def day_of(self, encounter: Reference | None) -> str | None:
        """For a resource with no date of its own."""
        return self.borrow(encounter.reference).first_day if encounter else None

    def required_day(self, text: str, encounter: Reference | None) -> str | None:
        day = self.first_day(text) or self.day_of(encounter)
        if not day and not self.entry.lacks:
            self.remark(Remark.NO_DATE)
        return day

    def latest_possible_day(self, meta: Meta | None) -> str:
        """For a diagnosis, a drug or a death, which must count even if nothing dates it."""
        if not self.entry.lacks:
            self.remark(Remark.DATED_BY_US)
        return self.first_day(meta.last_updated if meta else "") or self.options.today

    def borrow(self, name: str) -> Entry:
        """The entry of that name, or an empty one."""
        # A contained resource changes only with the one that holds it.
        self.borrowed |= not name.startswith("#")
        return self._look_up(name)

    def repeats(self, names: list[str]) -> bool:
        """Whether a resource that gave rows goes by any of these names."""
        if is_twin := any(self.borrow(name).parts for name in names):
            self.remark(Remark.TWIN)
        return is_twin

    def _look_up(self, name: str) -> Entry:
        if name.startswith("#"):
            return self.contained.get(name, _NOTHING)
        own = self.entry
        if found := self.known.entries.get(name) or next(iter(self.known.named(name)), None):
            own.links = f"{own.links} {found.reference}" if own.links else found.reference
            return found
        if name:
            own.lacks = f"{own.lacks} {name}" if own.lacks else name
        return _NOTHING
