"""A script that adds one entry before anything reads the list, and prints what follows from it."""

import json
import sys
from pathlib import Path

from scoring.contract import measurements
from scoring.contract.vocabulary.units import SAME_UNIT, Conversion

# Its name starts like pulse's, whose units it must not get.
measurements.MEASUREMENTS += (
    measurements.Measurement(
        name="pulse_pressure_mmhg",
        stem="pulse_pressure",
        words="pulse pressure",
        unit="mmHg",
        ucum="mm[Hg]",
        conversions={"mmhg": SAME_UNIT, "kpa": Conversion(7.5)},
        plausible=(5, 200),
        usual=(20, 100),
        loinc=("0000-1",),
        limit=measurements.DiagnosticLimit("hypertension", 90),
    ),
)


def main(url, folder):
    from scoring.contract.inputs import RESULTS
    from scoring.contract.sources import OBSERVATIONS, VISITS
    from scoring.db.connection import connect
    from scoring.db.sources.relations import Relations
    from scoring.db.sources.snapshot import snapshot
    from scoring.errors import NightroundsError
    from scoring.intake.tables.files import ImportOptions, SourceFile
    from scoring.intake.tables.reader import TableReader
    from scoring.models import MODELS
    from scoring.models.exams.features import ATTRIBUTES
    from scoring.patient.measurements.results import read_results
    from scoring.settings import Settings

    name = "pulse_pressure_mmhg"

    def imported(header, cell):
        path = Path(folder) / "visits.csv"
        path.write_text(f"visit_id,patient_id,visit_date,{header}\nv,p,2020-01-01,{cell}\n")
        try:
            [frame] = TableReader(SourceFile(path, VISITS, ImportOptions())).frames(lambda _: None)
        except NightroundsError as error:
            return str(error).rpartition(": ")[2]
        return frame.select(frame.columns[4:]).to_dicts()

    settings = Settings(
        database_url=url, omop_schema="cdm", sources={"patients": {"table": "ehr.patients"}}
    )
    with connect(settings) as connection:
        relations = Relations(connection, settings)
        with snapshot(relations, [OBSERVATIONS], settings.today()) as sources:
            [part] = sources.parts(RESULTS)
    found = {
        "header": imported("Pulse pressure (kPa)", "6"),
        "cell": imported(name, "8 kPa"),
        "pulse's header": imported("pulse_pressure_bpm", "6"),
        "pulse's cell": imported(name, "60 bpm"),
        "omop": read_results(part.records).filter(about=name)["number"].sort().to_list(),
        "input": any(name in read.columns for read in MODELS["exams"].inputs),
        "attribute": name in ATTRIBUTES,
        "limit": measurements.diagnostic_limits()["hypertension"][name],
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
