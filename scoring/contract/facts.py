"""Facts: what a model leaves beside a patient's score, so that the views need read no source.

They are one JSON object in `scores.facts`, whether there is a score or not. Each kind has its
type here, and the views in sql/views/ read its fields by name. To rename a field or change its
meaning, convert the stored facts in a migration.
"""

import polars as pl

# What the latest record to speak of something says of it. The facts of a model that scores records
# hold one of these under each name, such as "smoking". sql/roll_up.sql gathers them.
STATED = pl.Struct(
    {"status": pl.String, "value": pl.String, "record_id": pl.String, "record_date": pl.Date}
)
