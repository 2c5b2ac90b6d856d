"""The step of the night that keeps each patient's conditions and care gaps. It has no version."""

from scoring.contract.details import Detail
from scoring.contract.inputs import WHOLE_RECORD, Input
from scoring.contract.model import Step
from scoring.contract.sources import COVERAGE, PATIENTS


class PatientRecord(Step):
    """`patient.record.record_of` gives its rows."""

    name = "record"
    subjects = PATIENTS
    # The models report the records of unknown patients.
    learns_from = (PATIENTS,)
    inputs = (*WHOLE_RECORD, Input(COVERAGE, COVERAGE.names))
    details = (Detail("conditions"), Detail("gaps"), Detail("attendance"), Detail("false_deaths"))


RECORD = PatientRecord()
