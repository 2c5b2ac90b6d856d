"""What a site's own codes mean."""

from scoring.contract.sources.declaring import Column, Source
from scoring.contract.vocabulary.observation_codes import ANY_SYSTEM

# ATC maps may not be redistributed, so a site brings its own. A code may have several classes.
DRUG_MAP = Source(
    "drug_map",
    key=("drug_system", "drug_code", "atc"),
    columns=(
        Column("drug_system", "system", required=True),
        Column("drug_code", "id", required=True),
        Column("atc", "id", required=True),
    ),
)

# A site's own codes for its results. Each maps to a code in `observation_codes.KNOWN_CODES`.
OBSERVATION_MAP = Source(
    "observation_map",
    key=("code", "code_system"),
    columns=(
        Column("code", "code", required=True),
        Column("code_system", "system", default=ANY_SYSTEM),
        Column("maps_to", "code", required=True),
        # For those of its results that name none.
        Column("unit", "text"),
    ),
)
