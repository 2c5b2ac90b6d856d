"""Every test that needs a database gets one of its own, on a real server."""

import gc
import os
from dataclasses import replace

import psycopg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from nights import PATIENT
from support import TODAY, hospital, new_database
from versions import shared_versions
from warehouse import SOURCES, WAREHOUSE

from scoring.db import registry
from scoring.db.embedded.server import EmbeddedServer
from scoring.db.migration import migrate
from scoring.jobs.training.versions import activate
from scoring.models import MODELS

# As the command does. The libraries' million objects are not worth searching for cycles.
gc.set_threshold(200_000)

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings(tmp_path_factory):
    """No test may reach the developer's own database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("NIGHTROUNDS_"):
                patch.delenv(name)
        patch.setenv("NIGHTROUNDS_HOME", str(tmp_path_factory.mktemp("unused")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    if url := os.environ.get("TEST_DATABASE_URL"):
        yield url
        return
    server = EmbeddedServer(tmp_path_factory.mktemp("server"))
    url = server.start()
    # No test needs its rows to outlive the machine.
    with psycopg.connect(url, autocommit=True) as connection:
        for setting in ("fsync", "full_page_writes", "autovacuum"):
            connection.execute(f"ALTER SYSTEM SET {setting} = off")
        connection.execute("SELECT pg_reload_conf()")
    yield url
    server.stop()


@pytest.fixture
def blank(server_url):
    with new_database(server_url) as database:
        yield database


@pytest.fixture
def another_blank(server_url):
    with new_database(server_url) as database:
        yield database


@pytest.fixture(scope="session")
def empty_template(server_url):
    with new_database(server_url) as database:
        migrate(database.connection)
        database.close()
        yield database


@pytest.fixture
def empty(empty_template):
    with empty_template.copy() as database:
        yield database


@pytest.fixture(scope="session")
def artifacts(request, pytestconfig):
    """Each model, trained on 5,000 synthetic patients."""
    folder = pytestconfig.cache.mkdir("versions")
    return shared_versions(folder, lambda: request.getfixturevalue("empty_template"))


@pytest.fixture(scope="session")
def trained_template(empty_template, artifacts):
    """With those versions active, and 60 patients whom training never saw."""
    with empty_template.copy() as database:
        for name, artifact in artifacts.items():
            with database.connection.begin():
                version = registry.register(database.connection, MODELS[name], artifact, False)
            activate(database.connection, version.model_version)
        database.replace_records(hospital(60, seed=1, last_day=TODAY).records)
        yield database


@pytest.fixture(scope="session")
def scorers(artifacts):
    return {name: MODELS[name].load(artifact) for name, artifact in artifacts.items()}


@pytest.fixture
def trained(trained_template):
    with trained_template.copy() as database:
        yield database


@pytest.fixture(scope="session")
def scored_template(trained_template):
    with trained_template.copy() as database:
        database.rows(PATIENT)
        database.run()
        yield database


@pytest.fixture
def scored(scored_template):
    """With one more patient, p, and after a run."""
    with scored_template.copy() as database:
        yield database


@pytest.fixture
def site(scored):
    """The same records, moved to the hospital's own tables."""
    scored.rows(WAREHOUSE)
    scored.configure(sources=SOURCES)
    return scored


@pytest.fixture(scope="session")
def busy_template(trained_template):
    with trained_template.copy() as database:
        database.replace_records(hospital(1500, seed=4, last_day=database.settings.today()).records)
        database.run()
        yield database


@pytest.fixture
def busy(busy_template):
    """With 1,500 patients whose records end today, and after a run."""
    with busy_template.copy() as database:
        yield database


@pytest.fixture
def other_version(artifacts):
    """Registers a candidate whose log odds are higher by one, with any other change to its card."""

    def register(database, name, **changes):
        artifact = artifacts[name]
        shifted = {"recalibration": dict.fromkeys(MODELS[name].outcome_names, (1, 1))}
        changed = replace(artifact, card=artifact.card.model_copy(update=shifted | changes))
        with database.connection.begin():
            return registry.register(database.connection, MODELS[name], changed, False)

    return register
