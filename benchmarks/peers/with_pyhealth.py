"""PyHealth loads a file of claims, and counts each patient's diagnosis categories and drug classes.

    python with_pyhealth.py FOLDER task|frame

`task` is PyHealth's own way to features. `frame` takes its table of events and does the rest
without it. Prints the number of patients.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pyhealth.datasets import BaseDataset
from pyhealth.tasks import BaseTask

TABLE = {
    "file_path": "claims.csv",
    "patient_id": "patient_id",
    "timestamp": "start_date",
    "timestamp_format": "%Y-%m-%d",
    "attributes": ["paid_amount", "diagnosis_codes", "drug_codes"],
}
LENGTHS = {"claims/diagnosis_codes": 3, "claims/drug_codes": 5}


def concepts(columns):
    return [
        code[:length]
        for lines, length in zip(columns, LENGTHS.values(), strict=True)
        for line in filter(None, lines)
        for code in line.split()
    ]


class Codes(BaseTask):
    task_name = "codes"
    input_schema = {"codes": "multi_hot"}  # noqa: RUF012
    output_schema = {}  # noqa: RUF012

    def __call__(self, patient):
        events = patient.get_events("claims", return_df=True)
        found = concepts(events[name].to_list() for name in LENGTHS)
        return [{"patient_id": patient.patient_id, "codes": found}]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        config = Path(cache) / "claims.yaml"
        config.write_text(json.dumps({"version": "1", "tables": {"claims": TABLE}}))
        dataset = BaseDataset(sys.argv[1], ["claims"], "claims", str(config), cache)
        if sys.argv[2] == "task":
            print(len(dataset.set_task(Codes())))
        else:
            events = dataset.global_event_df.collect().group_by("patient_id").agg(*LENGTHS)
            print(len([Counter(concepts(columns)) for _, *columns in events.iter_rows()]))
