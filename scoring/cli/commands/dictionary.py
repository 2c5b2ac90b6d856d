"""`nightrounds dictionary`."""

from scoring.cli.session import session


def dictionary() -> None:
    """Print every reporting view and column with its meaning, as Markdown."""
    from scoring.db.reporting import views

    with session() as (connection, _), connection.begin():
        described = views.dictionary(connection)
    print("# Data dictionary\n")
    print("Made by `nightrounds dictionary` from the comments in schema `reporting`.")
    for (view, grain), columns in described.items():
        print(f"\n## {view}\n\n{grain}\n\n| Column | Type | Meaning |\n| --- | --- | --- |")
        for name, kind, meaning in columns:
            print(f"| {name} | {kind} | {meaning} |")
