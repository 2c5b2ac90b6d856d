from collections import Counter
from types import SimpleNamespace

import pytest
from fhir_files import write

from scoring.intake.fhir.batches import batches_of
from scoring.intake.fhir.changes import changes_of
from scoring.intake.fhir.dates import Calendar
from scoring.intake.fhir.ledger import Known
from scoring.intake.fhir.reading import Options, Reading


@pytest.fixture
def read(tmp_path):
    """The rows that resources give, with no database. It also takes the bytes of a file."""

    def read(*resources, zone=None, charset="UTF-8"):
        path = tmp_path / "a.ndjson"
        if isinstance(resources[0], bytes):
            path.write_bytes(resources[0])
        else:
            write(path, resources)
        skipped = Counter()
        [batch] = batches_of([path], charset, skipped, lambda share: None)
        reading = Reading(Known({}), Options(Calendar(zone), "2025-06-30", charset))
        frames = {source.name: rows for source, rows in changes_of(batch, reading).rows.items()}

        def rows(table, columns):
            return frames[table].select(columns.split()).rows() if table in frames else []

        remarks = {remark.name: count for (remark, _), count in reading.remarks.items()}
        return SimpleNamespace(rows=rows, remarks=remarks, skipped=skipped)

    return read
