"""The elements of an ExplanationOfBenefit, and what they say of its payment and its setting."""

from scoring.contract.billing import SETTING_OF_BILL_TYPE, SETTING_OF_PLACE
from scoring.intake.fhir.datatypes import CodeableConcept, Element, Period, Reference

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
    category: CodeableConcept | None = None
    amount: Money | None = None


class Payment(Element):
    type: CodeableConcept | None = None
    amount: Money | None = None


class SupportingInfo(Element):
    category: CodeableConcept | None = None
    code: CodeableConcept | None = None


class Diagnosis(Element):
    sequence: int = 0
    diagnosis_codeable_concept: CodeableConcept | None = None
    diagnosis_reference: Reference | None = None


class Item(Element):
    diagnosis_sequence: tuple[int, ...] = ()
    product_or_service: CodeableConcept | None = None
    serviced_date: str = ""
    serviced_period: Period | None = None
    location_codeable_concept: CodeableConcept | None = None
    encounter: tuple[Reference, ...] = ()
    adjudication: tuple[Adjudication, ...] = ()
    # The names of the first two before R4, which Medicare still sends.
    diagnosis_link_id: tuple[int, ...] = ()
    service: CodeableConcept | None = None

    def is_for(self, diagnosis: Diagnosis) -> bool:
        return diagnosis.sequence in (self.diagnosis_sequence or self.diagnosis_link_id)


def paid_in(adjudications: tuple[Adjudication, ...]) -> float | None:
    amounts: dict[str, float] = {}
    for one in adjudications:
        if one.category and one.amount and one.amount.value is not None:
            for coding in one.category.coding:
                # Medicare's codes are URLs.
                category = coding.code.rpartition("/")[2]
                if category in _PAID_CATEGORIES:
                    amounts.setdefault(category, one.amount.value)
    for categories in _PAID if amounts else ():
        if found := [amounts[category] for category in categories if category in amounts]:
            return sum(found)
    return None


def stated_setting(kinds: set[str], information: tuple[SupportingInfo, ...]) -> str | None:
    """From the claim's type, or from its type of bill."""
    for setting, known in _STATED_SETTINGS.items():
        if kinds & known:
            return setting
    for fact in information:
        if fact.category and fact.code and "typeofbill" in fact.category.codes():
            for code in fact.code.codes():
                return SETTING_OF_BILL_TYPE.get(code.removeprefix("0")[:2], "other")
    return None


def usual_setting(kinds: set[str], items: tuple[Item, ...]) -> str:
    """From the place of service, where neither the claim nor an Encounter says more."""
    places = (item.location_codeable_concept for item in items)
    for place in filter(None, places):
        for coding in place.coding:
            if setting := SETTING_OF_PLACE.get(coding.code):
                return setting
    return "outpatient" if kinds & {"professional", "carrier"} else "other"
