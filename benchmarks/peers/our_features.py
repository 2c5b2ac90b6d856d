"""Our side of the comparison with PyHealth: a file of claims to every feature of each patient.

    python our_features.py FOLDER

Prints the number of patients.
"""

import sys
from pathlib import Path

from scoring.cli.session import share_the_cores

share_the_cores()

if __name__ == "__main__":
    import polars as pl

    from scoring.contract.code_sets import CodeSets
    from scoring.intake.tables.files import ImportOptions, find_files
    from scoring.intake.tables.reader import TableReader
    from scoring.models.claims.features.concepts import Maps
    from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
    from scoring.models.claims.features.extraction import features_of
    from scoring.models.claims.features.icd_conversion import icd9_categories
    from scoring.models.claims.features.lines import CodedLines

    [file], _ = find_files([Path(sys.argv[1]) / "claims.csv"], ImportOptions())
    claims = pl.concat(TableReader(file).frames(lambda share: None))
    maps = Maps(icd9=icd9_categories(), drugs={}, past_stroke=CodeSets().past_stroke)
    made = []
    # In batches of patients, as a run has them.
    for part in claims.with_columns(batch=pl.col("patient_id").hash() % 8).partition_by("batch"):
        coded = CodedLines(part, maps)
        people = coded.lines.group_by("patient_id").agg(
            index_date=pl.max("ended"), age=0, sex=pl.lit("")
        )
        made.append(features_of(people, coded, LOOK_BACK_DAYS, inpatient=True))
    print(sum(matrix.values.shape[0] for matrix in made))
