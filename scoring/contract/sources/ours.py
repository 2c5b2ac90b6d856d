"""Tables that are always in our database, wherever the hospital's records are."""

from scoring.contract.sources.declaring import PATIENT_ID, Column, Source

# Who must not be called. The site's staff write these into our table, wherever the sources are.
HOLDS = Source(
    "holds",
    key=("patient_id", "start_date"),
    columns=(
        PATIENT_ID,
        Column("start_date", "date", required=True),
        # Empty for good.
        Column("end_date", "date"),
        # Empty for all.
        Column("outcome", "text"),
        Column("reason", "text"),
    ),
)

# Ours, and no source of the hospital's: what a reviewer made of a note's mentions.
CORRECTIONS = Source(
    "corrections",
    key=("note_id",),
    columns=(
        Column("note_id", "id", required=True),
        PATIENT_ID,
        # Of the text that was corrected, since the offsets fit no other.
        Column("checksum", "text", required=True),
        # A JSON list of contract.vocabulary.factors.Span.
        Column("spans", "text", required=True),
    ),
)

# Ours too: the conditions that the notes model found a note to state of its own patient.
STATEMENTS = Source(
    "statements",
    key=("note_id",),
    due=("note_date",),
    columns=(
        Column("note_id", "id", required=True),
        PATIENT_ID,
        Column("note_date", "date", required=True),
        Column("factor", "text", required=True),
        # For cardiovascular disease: its kind, and the words that name it.
        Column("value", "text"),
        Column("text", "text"),
    ),
)
