"""The Tuva sample, imported and read in place, beside separate queries on the raw files.

    python benchmarks/tuva.py DATA_FOLDER

The folder holds tuva.
"""

import gzip

import polars as pl
import psycopg
from harness import data_folder, new_site, show

from scoring.contract.inputs import Input
from scoring.contract.sources import CLAIMS, COVERAGE, PATIENTS
from scoring.db.connection import connect
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.settings import Settings

TABLES = ("eligibility", "medical_claim", "pharmacy_claim")


def from_raw_files(folder):
    members, medical, pharmacy = (
        pl.read_csv(folder / f"{name}.csv.gz", infer_schema=False) for name in TABLES
    )
    paid = pl.col("paid_amount").cast(pl.Float64)
    # In this sample, every line of a facility's claim has the claim's total.
    facility = medical.filter(claim_type="institutional").unique("claim_id")
    bills = [facility, medical.filter(claim_type="professional"), pharmacy]
    is_stay = pl.col("bill_type_code").str.starts_with("11")
    is_stay |= pl.col("place_of_service_code").is_in(["21", "51"])
    diagnoses = medical.unpivot(
        pl.selectors.matches(r"^diagnosis_code_\d+$"), index=["patient_id", "claim_start_date"]
    )
    return {
        "patients": members["patient_id", "birth_date", "gender", "death_date"].unique(),
        "spans of enrolment": members["patient_id", "enrollment_start_date", "enrollment_end_date"],
        "diagnoses": diagnoses["patient_id", "claim_start_date", "value"].drop_nulls(),
        "drugs": pharmacy["patient_id", "dispensing_date", "ndc_code"],
        "inpatient lines": medical.filter(is_stay)[
            "patient_id", "claim_start_date", "claim_end_date"
        ],
        "patients' costs": costs(pl.concat(rows.select("patient_id", paid) for rows in bills)),
    }


def as_we_read(settings):
    wanted = (PATIENTS, COVERAGE, CLAIMS)
    with (
        connect(settings) as connection,
        snapshot(Relations(connection, settings), wanted, settings.today()) as sources,
    ):
        records = sources.records(Input(source, source.names) for source in wanted)
    claims = records["claims"]

    def codes(name):
        return claims["patient_id", "start_date", name].explode(name).drop_nulls()

    return {
        "patients": records["patients"]["patient_id", "birth_date", "sex", "death_date"],
        "spans of enrolment": records["coverage"],
        "diagnoses": codes("diagnosis_codes"),
        "drugs": codes("drug_codes"),
        "inpatient lines": claims.filter(setting="inpatient")[
            "patient_id", "start_date", "end_date"
        ],
        "patients' costs": costs(claims),
    }


def costs(lines):
    return lines.group_by("patient_id").agg(pl.sum("paid_amount").round(2))


def load_as_text(url, folder):
    with psycopg.connect(url) as connection:
        connection.execute("CREATE SCHEMA tuva")
        for name in TABLES:
            text = gzip.decompress((folder / f"{name}.csv.gz").read_bytes())
            columns = text.splitlines()[0].decode().replace(",", " text, ")
            connection.execute(f"CREATE TABLE tuva.{name} ({columns} text)")
            with connection.cursor().copy(
                f"COPY tuva.{name} FROM STDIN (FORMAT csv, HEADER)"
            ) as to:
                to.write(text)


def in_order(frame):
    return frame.cast(pl.String).sort(pl.all()).rows()


def main(data):
    expected = from_raw_files(data / "tuva")
    with new_site(data / "tuva") as site:
        load_as_text(site.url, data / "tuva")
        routes = {
            "imported": as_we_read(Settings(database_url=site.url)),
            "in place": as_we_read(Settings(database_url=site.url, tuva_schema="tuva")),
        }
    rows = []
    for what, raw in expected.items():
        same = {route: in_order(read[what]) == in_order(raw) for route, read in routes.items()}
        rows.append({"what": what, "rows": raw.height} | {k: str(v) for k, v in same.items()})
    show("The same as in the raw files", rows)
    raise SystemExit(any("False" in row.values() for row in rows))


if __name__ == "__main__":
    main(data_folder(__doc__))
