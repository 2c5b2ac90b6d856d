"""An outcome that a site defines in its settings: the first diagnosis among some codes.

    [outcomes.heart_failure]
    title = "Heart failure"
    codes.icd10cm = ["I50"]

Training copies the definition into the version's card. From then on the version alone decides
what is scored, so a run needs no settings file to know of it.
"""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    field_validator,
    model_validator,
)

from scoring.contract.conditions import CEREBROVASCULAR, TIA
from scoring.contract.outcomes import Outcome
from scoring.contract.vocabulary.code_sets import CodeSet

# What a code, or the start of one, looks like in each system, and an example.
_SHAPES = {
    "icd9cm": (r"(\d{3}|V\d{2}|E\d{3})(\.?\d{1,2})?", "428.0"),
    "icd10cm": (r"[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4})?", "I50"),
}


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise ValueError(
            "a name is up to 40 small letters, digits and underscores, and starts with a letter, "
            "such as heart_failure"
        )
    if name in (CEREBROVASCULAR.name, TIA.name):
        raise ValueError("the exclusions of stroke go by that name. Choose another name")
    return name


class SiteOutcome(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)] = ""
    codes: CodeSet = CodeSet(icd9cm=(), icd10cm=())

    @field_validator("codes", mode="before")
    @classmethod
    def _either_system(cls, codes: Any) -> Any:
        """A site may give one system alone. A code under the wrong one would never match."""
        if isinstance(codes, CodeSet):
            return codes
        if not isinstance(codes, dict):
            raise ValueError('name the system, as in codes.icd10cm = ["I50"]')
        if unknown := set(codes) - set(_SHAPES):
            raise ValueError(f"there is no system {min(unknown)}. Choose from {', '.join(_SHAPES)}")
        for system, (shape, example) in _SHAPES.items():
            listed = codes.get(system, ())
            if not isinstance(listed, list | tuple) or not all(type(c) is str for c in listed):
                raise ValueError(f'give {system} as a list of quoted codes, such as ["{example}"]')
            if odd := [code for code in listed if not re.fullmatch(shape, code.upper())]:
                raise ValueError(
                    f"{odd[0][:20]!r} is no {system} code, such as {example}. A code stands for "
                    "every code under it, and a range must be listed code by code"
                )
        return dict.fromkeys(_SHAPES, ()) | codes

    @model_validator(mode="after")
    def _has_codes(self) -> Self:
        if not any(codes for _, codes in self.codes):
            raise ValueError('it has no codes. Give at least one, as in codes.icd10cm = ["I50"]')
        return self

    def named(self, name: str) -> Outcome:
        """
        >>> SiteOutcome(codes={"icd10cm": ["I50"]}).named("heart_failure").title
        'Heart failure'
        >>> SiteOutcome(title="COPD", codes={"icd10cm": ["J44"]}).named("copd").wording
        'COPD'
        """
        title = " ".join(self.title.split()) or name.replace("_", " ").capitalize()
        is_plain_word = title.split()[0].istitle()
        wording = title[0].lower() + title[1:] if is_plain_word else title
        return Outcome(name, title, wording, self.codes, cut_points="site")


SiteOutcomes = dict[Annotated[str, AfterValidator(_check_name)], SiteOutcome]


def differences(wanted: SiteOutcomes, trained: SiteOutcomes) -> list[str]:
    """How the outcomes in the settings differ from those of a version, in words."""
    found = [f"{name} is new" for name in wanted if name not in trained]
    for name, outcome in sorted(trained.items()):
        if name not in wanted:
            found.append(f"{name} is gone")
        elif wanted[name].codes != outcome.codes:
            found.append(f"{name} has other codes")
    return found
