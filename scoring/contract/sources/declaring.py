"""What a source and its columns are declared with."""

from dataclasses import dataclass, field
from typing import Literal

from scoring.contract.measurements import Measurement, Range

Kind = Literal[
    "id",
    "text",
    "prose",
    "date",
    "number",
    "money",
    "integer",
    "flag",
    "choice",
    "system",
    "code",
    "codes",
]

# One code among several, in a file's cell or in an element of a stored array.
CODE_PATTERN = r"[^\s,;|]+"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    required: bool = False
    default: str | None = None
    choices: tuple[str, ...] = ()
    # A date that has not come, such as 9999-12-31, is read as missing until it does.
    once_past: bool = False
    # What its codes name, where a lost zero or a lost decimal would make them other codes.
    codes_of: Literal["diagnosis", "drug"] | None = None
    measurement: Measurement | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if (self.kind == "choice") != bool(self.choices):
            raise ValueError(f"{self.name}: choices belong to choice columns, and only to them")

    @property
    def plausible(self) -> Range | None:
        return self.measurement.plausible if self.measurement else None

    @property
    def usual(self) -> Range | None:
        return self.measurement.usual if self.measurement else None

    @property
    def words(self) -> str:
        return self.measurement.words if self.measurement else ""

    @property
    def unit(self) -> str:
        return self.measurement.unit if self.measurement else ""


@dataclass(frozen=True)
class Source:
    name: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    # A record's dates. It is invisible to the models until the first of them has come.
    due: tuple[str, ...] = ()
    # A record must have a value in at least one of these columns.
    one_of: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def names_a_patient(self) -> bool:
        """Whether each record must belong to a row of `patients`."""
        return self.name != "patients" and "patient_id" in self.names

    @property
    def may_lack_key(self) -> bool:
        """Whether a file or a site's table may have no key. A row's content then stands for it."""
        return not self[self.key[0]].required

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.required)


PATIENT_ID = Column("patient_id", "id", required=True)
