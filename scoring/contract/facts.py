"""Facts: what a model leaves beside a patient's score, so that the views need read no source.

They are one JSON object in `scores.facts`, whether there is a score or not. Each kind has its
type here, and the views in sql/views/ read its fields by name. To rename a field or change its
meaning, convert the stored facts in a migration.
"""

import polars as pl

# The conditions that any claim has coded, and the end of the last claim that was no pharmacy's.
CLAIMED = pl.Struct({"coded": pl.List(pl.String), "last_visit": pl.Date})

# What the latest record to speak of something says of it. The facts of a model that scores records
# hold one of these under each name, such as "smoking". sql/roll_up.sql gathers them.
STATED = pl.Struct(
    {"status": pl.String, "value": pl.String, "record_id": pl.String, "record_date": pl.Date}
)


def encoded(kind: pl.Struct, **fields: pl.Expr) -> pl.Expr:
    """A `facts` column of this kind. A field that is not given is read from its own column.

    >>> from datetime import date
    >>> patient = pl.DataFrame({"last_visit": date(2024, 2, 1)})
    >>> patient.select(encoded(CLAIMED, coded=pl.lit(["ckd"]))).item()
    '{"coded":["ckd"],"last_visit":"2024-02-01"}'
    """
    types = kind.to_schema()
    if unknown := set(fields) - set(types):
        raise ValueError(f"These facts have no field {sorted(unknown)}")
    typed = [fields.get(name, pl.col(name)).cast(types[name]).alias(name) for name in types]
    return pl.struct(typed).struct.json_encode().alias("facts")
