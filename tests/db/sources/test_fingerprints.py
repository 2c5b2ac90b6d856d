"""Any change to anything that a model reads changes the fingerprint."""

from datetime import date
from decimal import Decimal
from itertools import combinations

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from scoring.contract.inputs import DIAGNOSES
from scoring.contract.sources import CLAIMS
from scoring.db.connection import driver
from scoring.db.sources.hashing import record_hash
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.db.statements import as_sql
from scoring.models import MODELS

# Each once, however many models read it. Statements are a view of ours, which test_rebuild edits.
INPUTS = {
    f"{read.source.name}, {len(read.columns)} columns": read
    for model in MODELS.values()
    for read in model.guarded_inputs
}
[CLAIM_LINES] = (read for read in MODELS["claims"].inputs if read.source.name == "claims")
TEXTS = [None, "", " ", "a", "A", "b", "0"]
# For each kind, the values that a hash is likeliest to confuse.
VALUES = {
    "date": [None, date(2000, 1, 1), date(1999, 12, 31), date(2000, 1, 2)],
    "number": [None, 0.0, -0.0, 9.0, -9.0, 9.000000000000002, float("nan"), float("inf")],
    "money": [None, *map(Decimal, ("0", "9000", "-9000", "0.9", "90000000", "NaN", "Infinity"))],
    "integer": [None, 0, 1, -1],
    "flag": [None, False, True],
    "codes": [
        None,
        [],
        [None],
        [""],
        ["a"],
        ["b"],
        ["a", "b"],
        ["b", "a"],
        ["b", "b", "a"],
        ["a"] * 3,
    ],
}
# A site's array is read as its elements' text, so an empty one and {""} are the same there.
SITE_CODES = [codes for codes in VALUES["codes"] if codes not in ([None], [""])]
TYPES = {
    "date": "date",
    "number": "float8",
    "money": "numeric",
    "integer": "integer",
    "flag": "boolean",
    "codes": "text[]",
}


def values_of(column, site):
    return SITE_CODES if site and column.kind == "codes" else VALUES.get(column.kind, TEXTS)


def lay_out(database, source, site):
    """The source's table without its constraints, as ours or as the site's."""
    table = source.name if site else f"ehr.{source.name}"
    if not site:
        database.rows(f"ALTER TABLE {table} RENAME TO constrained")
    columns = ", ".join(f"{c.name} {TYPES.get(c.kind, 'text')}" for c in source.columns)
    database.rows(f"CREATE TABLE {table} ({columns})")
    if site:
        database.configure(sources={source.name: {"table": table}})
    return table


def hashes(database, read, table, rows):
    with database.connection.begin():
        raw = driver(database.connection)
        raw.execute(f"DELETE FROM {table}")
        with raw.cursor().copy(f"COPY {table} ({', '.join(read.columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    relations = Relations(database.connection, database.settings)
    with snapshot(relations, [read.source], date.max) as sources:
        hashed = record_hash(sources.relations[read.source], read, date.max)
        return list(sources.connection.scalars(select(hashed)))


@pytest.mark.parametrize("site", [False, True], ids=["ours", "the site's"])
@pytest.mark.parametrize("name", INPUTS)
def test_any_edit_or_swap_changes_a_records_hash(empty, name, site):
    read = INPUTS[name]
    table = lay_out(empty, read.source, site)
    choices = [values_of(read.source[column], site) for column in read.columns]

    @settings(max_examples=8)
    @given(st.tuples(*map(st.sampled_from, choices)))
    def check(row):
        rows = [[*row[:at], new, *row[at + 1 :]] for at, c in enumerate(choices) for new in c]
        for one, other in combinations(range(len(row)), 2):
            if choices[one] == choices[other]:
                swapped = list(row)
                swapped[one], swapped[other] = row[other], row[one]
                rows.append(swapped)
        assert len(set(hashes(empty, read, table, rows))) == len(set(map(repr, rows)))

    check()


def test_a_code_that_changes_places_with_another_column_changes_the_hash(empty):
    read, table = CLAIM_LINES, lay_out(empty, CLAIMS, site=False)
    edits = [
        {"diagnosis_system": "a", "diagnosis_codes": ["b", "c"]},
        {"diagnosis_system": "b", "diagnosis_codes": ["a", "c"]},
        {"diagnosis_codes": ["a"], "drug_codes": ["b", "c", "d"]},
        {"diagnosis_codes": ["b"], "drug_codes": ["a", "c", "d"]},
    ]
    rows = [[edit.get(name) for name in read.columns] for edit in edits]
    assert len(set(hashes(empty, read, table, rows))) == len(rows)


@pytest.mark.parametrize("kind", ["money", "real", "bigint", "numeric(9, 2)", "char(9)", "jsonb"])
def test_the_sign_counts_in_a_sites_column_of_any_type(empty, kind):
    read, table = CLAIM_LINES, lay_out(empty, CLAIMS, site=True)
    empty.rows(f"ALTER TABLE {table} ALTER paid_amount TYPE {kind} USING NULL")
    amounts = [None, "0", "9000", "-9000"]
    rows = [[paid if name == "paid_amount" else None for name in read.columns] for paid in amounts]
    assert len(set(hashes(empty, read, table, rows))) == len(rows)


@pytest.mark.parametrize("site", [False, True], ids=["ours", "the site's"])
def test_a_void_without_codes_is_read_with_the_diagnoses(empty, site):
    table = lay_out(empty, CLAIMS, site)
    with psycopg.connect(empty.url) as connection:
        connection.cursor().executemany(
            f"INSERT INTO {table} (claim_id, patient_id, start_date, status) "
            "VALUES (%(status)s, 'p', '2020-01-01', %(status)s)",
            [{"status": s} for s in ("paid", "denied", " Reversed\t" if site else "reversed")],
        )
    with snapshot(Relations(empty.connection, empty.settings), [CLAIMS], date.max) as sources:
        [part] = sources.parts(DIAGNOSES)
    assert part.records["status"].to_list() == ["reversed"]


@pytest.mark.parametrize(("allowed", "planned"), [(2, 5), (0, None)])
def test_postgres_shares_a_pass_among_as_many_processes_as_there_are_workers(
    empty, allowed, planned
):
    # As if the table were large.
    empty.rows("ALTER TABLE ehr.claims SET (parallel_workers = 9)")
    with snapshot(Relations(empty.connection, empty.settings), [CLAIMS], date.max) as sources:
        raw = driver(sources.connection)
        raw.execute(f"SET LOCAL max_parallel_workers_per_gather = {allowed}")
        raw.execute("SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0")
        sources.share_scans(5)
        hashed = select(record_hash(sources.relations[CLAIMS], DIAGNOSES, date.max))
        statement = f"EXPLAIN (FORMAT JSON) {as_sql(sources.connection, hashed)}"
        [plan] = raw.execute(statement).fetchone()[0]
    assert plan["Plan"].get("Workers Planned") == planned
