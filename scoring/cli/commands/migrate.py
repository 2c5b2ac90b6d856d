"""`nightrounds migrate`."""

from scoring.cli.terminal import say


def migrate() -> None:
    """Bring the database to the current schema."""
    from scoring.jobs.configuration import load_settings
    from scoring.jobs.migrate import migrate

    before, after = migrate(load_settings())
    when = "already" if before == after else "now"
    say(f"The schema is {when} current, at revision {after}.")
