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
    from scoring.intake.files import ImportOptions, find_files
    from scoring.intake.tables import TableReader
    from scoring.models.claims.concepts import Coded, Maps
    from scoring.models.claims.conversion import icd9_categories
    from scoring.models.claims.features import LOOK_BACK_DAYS, claim_lines, features_of

    [file], _ = find_files([Path(sys.argv[1]) / "claims.csv"], ImportOptions())
    claims = pl.concat(TableReader(file).frames(lambda share: None), rechunk=True)
    lines = claim_lines(claims).with_row_index("line")
    maps = Maps(icd9=icd9_categories(), drugs={}, past_stroke=CodeSets().past_stroke)
    patients = lines.group_by("patient_id").agg(index_date=pl.max("ended"), age=0.0, sex=pl.lit(""))
    print(features_of(patients, lines, Coded(lines, maps), LOOK_BACK_DAYS, True).matrix.shape[0])
