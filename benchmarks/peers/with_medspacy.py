"""medspaCy's extraction alone, in memory, with our lexicon's English terms.

    python with_medspacy.py JSON_FILE

Prints the CPU seconds of the extraction, without start-up, and the number of mentions.
"""

import json
import sys
import time
from pathlib import Path

import medspacy  # noqa: F401
import spacy
from medspacy.target_matcher import TargetRule

given = json.loads(Path(sys.argv[1]).read_text())
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
nlp.add_pipe("medspacy_target_matcher").add([TargetRule(*term) for term in given["terms"]])
nlp.add_pipe("medspacy_context")
nlp.add_pipe("medspacy_sectionizer")

started = time.process_time()
mentions = [
    (found.label_, found._.is_negated, found._.is_family, found._.section_category)
    for note in nlp.pipe(given["notes"])
    for found in note.ents
]
print(time.process_time() - started, len(mentions))
