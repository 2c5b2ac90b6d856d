"""Follow a page of docs/ as a reader would, with the commands in this process.

    ```json title=export/a.json   is saved under that name
    ```toml                       is added to nightrounds.toml
    ```sh                         has its `nightrounds` lines run, and its `export` lines kept
    ```text                       after a `sh` block: each of its lines must be in the output

A block with `untested` after its language is passed over.
"""

import re
import shlex

from calling import call
from support import ROOT

BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?s:.*?))^```", re.MULTILINE)


def follow(page, folder, on, **environment):
    """Gives the finished commands. `on` is a test database, and `environment` wins over exports."""
    finished, exported, output = [], {}, []
    for language, remark, text in BLOCK.findall((ROOT / "docs" / page).read_text("utf-8")):
        if remark == "untested":
            continue
        if remark.startswith("title=") or language == "toml":
            path = folder / (remark.removeprefix("title=") or "nightrounds.toml")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w" if remark else "a", encoding="utf-8") as file:
                file.write(text)
        elif language == "sh":
            output = []
            for program, *arguments in _commands(text):
                if program == "export":
                    exported |= dict([arguments[0].split("=", 1)])
                    continue
                assert program == "nightrounds", f"{page} runs {program}"
                done = call(*arguments, on=on, cwd=folder, **exported | environment)
                assert done.returncode == 0, done.stdout + done.stderr
                finished.append(done)
                output += (done.stderr + done.stdout).split()
        elif language == "text":
            for line in text.splitlines():
                assert " ".join(line.split()) in " ".join(output), " ".join(output)
    assert finished, f"{page} has no command"
    return finished


def _commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]
