"""The elements of an ExplanationOfBenefit, and what they say of its payment and its setting."""

from functools import lru_cache

from scoring.contract.vocabulary.billing import SETTING_OF_BILL_TYPE, SETTING_OF_PLACE
from scoring.intake.fhir.concepts import (
    ABSENT,
    CACHED,
    CodeableConcept,
    Concept,
    concept,
)
from scoring.intake.fhir.datatypes import Element, Period, Reference

# What the payer paid. The first of these that a line has is taken, and its parts are added.
_PAID = (
    ("benefit",),
    ("line_nch_pmt_amt",),
    ("rev_cntr_pmt_amt_amt",),
    ("cvrd_d_plan_pd_amt", "ncvrd_plan_pd_amt"),
    ("paidtoprovider", "paidtopatient"),
    ("line_prvdr_pmt_amt", "line_bene_pmt_amt"),
)
_PAID_CATEGORIES = {category for categories in _PAID for category in categories}
# By a claim's type or subtype, with Medicare's numbers for them. The first that fits decides.
_STATED_SETTINGS = {
    "pharmacy": {"pharmacy", "pde"},
    "other": {"snf", "hha", "hospice", "dme", "10", "20", "30", "50", "81", "82"},
    "inpatient": {"inpatient", "60"},
    "outpatient": {"outpatient", "40"},
}


class Money(Element):
    value: float | None = None


class Adjudication(Element):
    category: CodeableConcept = ABSENT
    amount: Money | None = None


class Payment(Element):
    type: CodeableConcept = ABSENT
    amount: Money | None = None


class SupportingInfo(Element):
    category: CodeableConcept = ABSENT
    code: CodeableConcept = ABSENT


class Diagnosis(Element):
    sequence: int = 0
    diagnosis_codeable_concept: CodeableConcept = ABSENT
    diagnosis_reference: Reference | None = None


class Item(Element):
    diagnosis_sequence: tuple[int, ...] = ()
    product_or_service: CodeableConcept = ABSENT
    serviced_date: str = ""
    serviced_period: Period | None = None
    location_codeable_concept: CodeableConcept = ABSENT
    encounter: tuple[Reference, ...] = ()
    adjudication: tuple[Adjudication, ...] = ()
    # The names of the first two before R4, which Medicare still sends.
    diagnosis_link_id: tuple[int, ...] = ()
    service: CodeableConcept = ABSENT

    def diagnoses(self) -> tuple[int, ...]:
        return self.diagnosis_sequence or self.diagnosis_link_id


def paid_in(adjudications: tuple[Adjudication, ...]) -> float | None:
    amounts: dict[str, float] = {}
    for one in adjudications:
        for category in _paid_categories(concept(one.category)):
            if one.amount and one.amount.value is not None:
                amounts.setdefault(category, one.amount.value)
    for categories in _PAID if amounts else ():
        if found := [amounts[category] for category in categories if category in amounts]:
            return sum(found)
    return None


@lru_cache(maxsize=CACHED)
def _paid_categories(category: Concept) -> set[str]:
    # Medicare's codes are URLs.
    return {code.rpartition("/")[2] for code in category.codes} & _PAID_CATEGORIES


@lru_cache(maxsize=CACHED)
def setting_of_type(kind: Concept, subtype: Concept) -> str | None:
    kinds = {code.lower() for code in kind.codes | subtype.codes}
    return next((setting for setting, known in _STATED_SETTINGS.items() if kinds & known), None)


def setting_of_bill(information: tuple[SupportingInfo, ...]) -> str | None:
    for fact in information:
        if "typeofbill" in concept(fact.category).codes:
            for code in concept(fact.code).codes:
                return SETTING_OF_BILL_TYPE.get(code.removeprefix("0")[:2], "other")
    return None


def setting_of_place(kind: Concept, items: tuple[Item, ...]) -> str:
    """For when neither the claim nor an Encounter says more."""
    for item in items:
        for coding in concept(item.location_codeable_concept).codings:
            if coding.code.isdigit():
                return SETTING_OF_PLACE.get(coding.code, "other")
    return "outpatient" if kind.codes & {"professional", "CARRIER"} else "other"
