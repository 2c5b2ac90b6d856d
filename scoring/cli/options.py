"""The arguments and options that several commands take."""

from typing import Annotated, Literal

import typer

from scoring.models import MODELS

Models = Annotated[
    list[str] | None,
    typer.Argument(help=f"{', '.join(MODELS)}. With none named, all that the data allows."),
]
Horizon = Annotated[int | None, typer.Option(help="How far ahead risks look. 3 unless set.")]
Method = Annotated[
    Literal["default", "paper"] | None,
    typer.Option(help="paper trains the published network, without our improvements."),
]
Seed = Annotated[int | None, typer.Option(help="The same seed trains the same model.")]
PatientId = Annotated[str, typer.Argument(help="The patient's id.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
