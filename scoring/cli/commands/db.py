"""`nightrounds db url`, `stop`, `roles` and `listen`."""

from typing import Annotated

import typer

from scoring.cli.terminal import notify, say
from scoring.errors import NightroundsError

app = typer.Typer(help="Reach the database, or manage the embedded one.", no_args_is_help=True)


@app.command()
def url() -> None:
    """Print the database's URL, password included, for psql and other tools."""
    from scoring.db.connection import database_url
    from scoring.db.migration import open_database
    from scoring.jobs.configuration import load_settings

    settings = load_settings()
    if settings.database_url is None:
        # So that psql finds the tables in a new database, and can back up an outdated one.
        with open_database(settings, any_revision=True):
            pass
    print(database_url(settings))


@app.command()
def stop() -> None:
    """Stop the embedded server. The next command that needs it starts it again."""
    from scoring.db.embedded.server import EmbeddedServer
    from scoring.jobs.configuration import load_settings

    was_running = EmbeddedServer(load_settings().home).stop()
    say(f"The embedded server {'has stopped' if was_running else 'was not running'}.")


@app.command()
def roles() -> None:
    """Print the SQL that makes the job, analyst, clinical and aggregate roles."""
    from scoring.db.files import query

    print(query("roles").as_string(), end="")


@app.command()
def listen(
    port: Annotated[int, typer.Option(min=1024, max=65535, help="On 127.0.0.1.")] = 5433,
    off: Annotated[bool, typer.Option("--off", help="Close the port again.")] = False,
) -> None:
    """Let a reporting tool on this machine reach the embedded server, as an analyst."""
    from scoring.db.embedded.reporting_login import NAME, admit_reader
    from scoring.db.embedded.server import EmbeddedServer
    from scoring.db.migration import open_database
    from scoring.jobs.configuration import load_settings

    settings = load_settings()
    if settings.database_url is not None:
        raise NightroundsError(
            "This is for the embedded server. Your own Postgres listens already."
        )
    EmbeddedServer(settings.home).listen(None if off else port)
    if off:
        say("The embedded server has no TCP port now.")
        return
    with open_database(settings) as connection, connection.begin():
        password = admit_reader(connection)
    notify(
        "This login reads the reporting views and no note text. Any earlier password has lapsed."
    )
    print(f"postgresql://{NAME}:{password}@127.0.0.1:{port}/postgres")
