"""PyHealth loads a file of claims, and counts each patient's diagnosis categories and drug classes.

    python with_pyhealth.py FOLDER

Prints the number of patients.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pyhealth.datasets import BaseDataset

TABLE = {
    "file_path": "claims.csv",
    "patient_id": "patient_id",
    "timestamp": "start_date",
    "timestamp_format": "%Y-%m-%d",
    "attributes": ["paid_amount", "diagnosis_codes", "drug_codes"],
}
LENGTHS = {"claims/diagnosis_codes": 3, "claims/drug_codes": 5}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        config = Path(cache) / "claims.yaml"
        config.write_text(json.dumps({"version": "1", "tables": {"claims": TABLE}}))
        dataset = BaseDataset(sys.argv[1], ["claims"], "claims", str(config), cache)
        # Its iter_patients reads the file again for each patient, which takes far longer.
        events = dataset.global_event_df.collect().group_by("patient_id").agg(*LENGTHS)
        counts = [
            Counter(
                code[:length]
                for lines, length in zip(columns, LENGTHS.values(), strict=True)
                for line in filter(None, lines)
                for code in line.split()
            )
            for _, *columns in events.iter_rows()
        ]
    print(len(counts))
