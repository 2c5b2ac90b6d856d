"""`import` of a large bulk export, beside a script of json, pandas and COPY.

    python benchmarks/fhir_speed.py DATA_FOLDER [MEGABYTES] [TRIES]

The export has 2,000 MB unless a size is given. It is the patients of fhir/bundles and fhir/bulk,
over and over with new random ids, in the seven types that all the programs read. pandas must be
importable.
"""

import gzip
import json
import random
import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from uuid import UUID

import psutil
from harness import NIGHTROUNDS, data_folder, new_site, show
from speed import PEERS, compare

TYPES = (
    "Patient",
    "Encounter",
    "Condition",
    "Observation",
    "MedicationRequest",
    "DocumentReference",
    "ExplanationOfBenefit",
)
TABLES = ("patients", "conditions", "observations", "medications", "notes", "claims")
EMPTY = "TRUNCATE nightrounds.fhir_resources, nightrounds.fhir_aliases, ehr." + ", ehr.".join(
    TABLES
)
AN_ID = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


def sample(data):
    """The lines of each type, with the bundles' references as a server would give them."""
    lines = defaultdict(list)
    for path in sorted((data / "fhir/bundles").glob("*.json.gz")):
        entries = json.loads(gzip.decompress(path.read_bytes()))["entry"]
        types = {entry["fullUrl"]: entry["resource"]["resourceType"] for entry in entries}
        for entry in entries:
            line = json.dumps(entry["resource"], separators=(",", ":"))
            for url in set(re.findall(r'"reference":"(urn:uuid:[^"]+)"', line)):
                line = line.replace(url, f"{types[url]}/{url.removeprefix('urn:uuid:')}")
            lines[entry["resource"]["resourceType"]].append(line + "\n")
    for kind in TYPES:
        for path in (data / "fhir/bulk").glob(f"{kind}.*"):
            lines[kind].append(gzip.decompress(path.read_bytes()).decode())
    return {kind: "".join(lines[kind]) for kind in TYPES}


def write_export(data, folder, megabytes):
    # The ids are at the odd places.
    pieces = {kind: AN_ID.split(text) for kind, text in sample(data).items()}
    ids = sorted({one for parts in pieces.values() for one in parts[1::2]})
    chance, size = random.Random(0), 0
    folder.mkdir()
    with ExitStack() as stack:
        files = {
            kind: stack.enter_context((folder / f"{kind}.ndjson").open("wb")) for kind in TYPES
        }
        while size < megabytes * 1e6:
            new = {one: str(UUID(int=chance.getrandbits(128))) for one in ids}
            for kind, parts in pieces.items():
                copy = parts.copy()
                copy[1::2] = [new[one] for one in parts[1::2]]
                size += files[kind].write("".join(copy).encode())
    return size


def with_all_memory(site, command):
    """Its GB are the peak of all the command's processes together, without Postgres."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        measuring = thread.submit(site.measure, *command)
        while wait([measuring], timeout=0.2).not_done:
            with suppress(psutil.NoSuchProcess):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(one.memory_info().rss for one in processes))
    done = measuring.result()
    return replace(done, gigabytes=max(done.gigabytes, peak / 1e9))


def main(data, megabytes=2000, tries=3):
    with new_site() as site:
        export = site.home / "export"
        size = write_export(data, export, megabytes)
        counts = {}

        def contender(name, *command):
            def work():
                site.execute(EMPTY)
                done = with_all_memory(site, command)
                each = (f"(SELECT count(*) FROM ehr.{table}) AS {table}" for table in TABLES)
                counts[name] = site.query(f"SELECT {', '.join(each)}").row(0, named=True)
                return done

            return name, work

        site("migrate")
        script = (sys.executable, PEERS / "fhir_with_pandas.py", site.url, export)
        contenders = [
            contender("ours", NIGHTROUNDS, "import", export),
            contender("sound script", *script, "sound"),
            contender("bare script", *script, "bare"),
        ]
        compare(f"{size / 1e6:,.0f} MB of NDJSON", site, dict(contenders), tries)
        show("Rows stored", [{"by": name} | rows for name, rows in counts.items()])
        if any(rows != counts["ours"] for rows in counts.values()):
            sys.exit("The programs stored different numbers of rows.")


if __name__ == "__main__":
    main(data_folder(__doc__), *map(int, sys.argv[2:]))
