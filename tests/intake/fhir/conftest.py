import json
from types import SimpleNamespace

import pytest
from fhir_files import write

from scoring.intake.fhir.changes import Table
from scoring.intake.fhir.portions import portions_of
from scoring.intake.fhir.readers import LocalReader
from scoring.intake.fhir.reading import Options


def cell(row, name):
    """An array is in Postgres's notation."""
    value = row[name]
    return json.loads(f"[{value[1:-1]}]") if value and name.endswith("_codes") else value


@pytest.fixture
def read(tmp_path):
    """The rows that resources give, with no database. It also takes the bytes of a file."""

    def read(*resources, zone=None, charset="UTF-8"):
        path = tmp_path / "a.ndjson"
        if isinstance(resources[0], bytes):
            path.write_bytes(resources[0])
        else:
            write(path, resources)
        [portion] = portions_of([path], lambda share: None)
        reader = LocalReader(Options(zone and zone.key, "2025-06-30", charset))
        reader.decode(portion)
        changes = reader.convert([])

        def rows(table, columns):
            written = changes.rows.get(table, Table())
            lines = map(json.loads, written.lines.splitlines())
            named = (dict(zip(written.columns, line, strict=True)) for line in lines)
            return [tuple(cell(row, name) for name in columns.split()) for row in named]

        remarks = {remark.name: count for (remark, _), count in changes.remarks.items()}
        return SimpleNamespace(rows=rows, remarks=remarks, skipped=changes.skipped)

    return read
