"""What is declared of each measurement."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scoring.contract.vocabulary.units import Units

Range = tuple[float, float]


class DiagnosticLimit(NamedTuple):
    """A reading of at least `value` is in the disease's diagnostic range."""

    disease: str
    value: float


class Steady(NamedTuple):
    """Of a measurement that changes slowly in an adult."""

    # A value that differs from the patient's others by more than this factor is a slip.
    ratio: float
    # Of two values that disagree, the one nearer to this is trusted.
    typical: float


@dataclass(frozen=True, kw_only=True)
class Measurement:
    # The column of `visits`.
    name: str
    # The name without its unit. A header is this and one of the `conversions`, as in "weight_lb".
    stem: str
    # What a clinician calls it.
    words: str
    # The unit that it is stored in: as people write it, and as a UCUM code.
    unit: str
    ucum: str
    conversions: Units
    # A value outside this range is stored as it came, and read as missing by the models.
    plausible: Range
    # Where the median of any population lies. A column whose median does not is in another unit.
    usual: Range
    # A result such as "<5" is read as 5 only if every value below 5 means much the same: so up to
    # the first number here, and ">300" from the second number on. A bound between them tells
    # nothing that a number could stand for. An HbA1c of "<6.5", read as 6.5, would show diabetes.
    # Without this range, the usual one is taken.
    vague_bounds: Range | None = None
    # Its codes in `observations`. The commonest comes first.
    loinc: tuple[str, ...] = ()
    snomed: tuple[str, ...] = ()
    # A result that names no unit is in ours, unless its code is here with another.
    implied_units: Mapping[str, str] = field(default_factory=dict)
    # Where a bare number could well be in either of two units, such a result is not read.
    needs_unit: bool = False
    # A pressure or a glucose may truly jump, so it is never judged by the patient's others.
    steady: Steady | None = None
    # False if it says too little of long-term risk for a visit with it alone to count as an exam.
    makes_an_exam: bool = True
    limit: DiagnosticLimit | None = None
