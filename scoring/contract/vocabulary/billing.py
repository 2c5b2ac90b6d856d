"""The setting of a US claim, from its type of bill or its place of service.

A facility's claim has a type of bill, and a professional's has a place of service. A code that is
not listed here, such as a nursing home's, a hospice's or a laboratory's, has the setting "other".
"""

# By the two digits before the frequency: 11 in both 111 and 0111.
_BILL_TYPES = {
    # A hospital's inpatients, under Medicare's Part A and Part B.
    "inpatient": "11 12",
    # A hospital's outpatients, clinics, surgery centres and critical access hospitals.
    "outpatient": "13 14 71 72 73 74 75 76 77 78 79 83 85",
}
_PLACES_OF_SERVICE = {
    # A hospital, a psychiatric hospital and a rehabilitation hospital.
    "inpatient": "21 51 61",
    # Offices, clinics, telehealth, urgent care, emergency rooms and day centres.
    "outpatient": "02 05 06 07 08 10 11 15 17 18 19 20 22 23 24 26 "
    "49 50 52 53 57 58 60 62 65 71 72",
    "pharmacy": "01",
}


def _by_code(settings: dict[str, str]) -> dict[str, str]:
    return {code: setting for setting, codes in settings.items() for code in codes.split()}


SETTING_OF_BILL_TYPE = _by_code(_BILL_TYPES)
SETTING_OF_PLACE = _by_code(_PLACES_OF_SERVICE)
