"""The source tables and their columns."""

from scoring.contract.sources.declaring import CODE_PATTERN, Column, Kind, Source
from scoring.contract.sources.maps import DRUG_MAP, OBSERVATION_MAP
from scoring.contract.sources.ours import CORRECTIONS, HOLDS, STATEMENTS
from scoring.contract.sources.records import (
    CLAIMS,
    CONDITIONS,
    COVERAGE,
    MEDICATIONS,
    NOTES,
    OBSERVATIONS,
    PATIENTS,
    VISITS,
)

__all__ = [
    "CLAIMS",
    "CODE_PATTERN",
    "CONDITIONS",
    "CORRECTIONS",
    "COVERAGE",
    "DRUG_MAP",
    "EHR_TABLES",
    "HOLDS",
    "MEDICATIONS",
    "NOTES",
    "OBSERVATIONS",
    "OBSERVATION_MAP",
    "PATIENTS",
    "SOURCES",
    "STATEMENTS",
    "VISITS",
    "Column",
    "Kind",
    "Source",
]

SOURCES = {
    source.name: source
    for source in (
        PATIENTS,
        COVERAGE,
        VISITS,
        NOTES,
        CLAIMS,
        CONDITIONS,
        MEDICATIONS,
        OBSERVATIONS,
        DRUG_MAP,
        OBSERVATION_MAP,
    )
}

# The tables of schema ehr, which `import` fills.
EHR_TABLES = SOURCES | {HOLDS.name: HOLDS}
