"""Keys for the rows that come without one, so that importing a file again adds nothing."""

from hashlib import blake2b

import polars as pl

from scoring.contract.sources import Source

# Of the patient's id. It keeps one patient's keys together in the index.
_ID_CHARACTERS = 100
_DIGEST_BYTES = 8


def with_content_keys(source: Source, records: pl.DataFrame) -> pl.DataFrame:
    """The key depends on the values as they were read, and not on how the file was laid out."""
    key = source.key[0]
    if not source.may_lack_key or not records[key].has_nulls():
        return records
    values = (
        pl.col(column.name).cast(pl.String) if column.name in records else pl.lit(column.default)
        for column in source.columns
        if column.name != key
    )
    # No value holds a NUL. Polars's own hash is not used, as it changes from release to release.
    contents = records.select(pl.concat_str((one.fill_null("") for one in values), separator="\0"))
    digests = [
        blake2b(content, digest_size=_DIGEST_BYTES).hexdigest()
        for content in contents.to_series().cast(pl.Binary).to_list()
    ]
    made = records["patient_id"].str.head(_ID_CHARACTERS) + ":" + pl.Series(digests)
    return records.with_columns(pl.col(key).fill_null(made))
