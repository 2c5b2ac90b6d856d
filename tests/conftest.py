"""Every test that needs a database gets one of its own, on a real server."""

import os
from itertools import count

import psycopg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from psycopg.conninfo import make_conninfo
from support import TODAY, Database, hospital

from scoring.db import registry
from scoring.db.embedded import EmbeddedServer
from scoring.db.migration import migrate
from scoring.jobs.demo import add_records
from scoring.jobs.train import train
from scoring.models import MODELS

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

_numbers = count()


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
    yield server.start()
    server.stop()


def _create(server_url, template="template0"):
    name = f"nightrounds_test_{os.getpid()}_{next(_numbers)}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        database = Database(name, make_conninfo(server_url, dbname=name))
        yield database
        database.close()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def blank(server_url):
    yield from _create(server_url)


@pytest.fixture
def another_blank(server_url):
    yield from _create(server_url)


@pytest.fixture
def empty(blank):
    migrate(blank.connection)
    return blank


@pytest.fixture(scope="session")
def training_database(server_url):
    yield from _create(server_url)


@pytest.fixture(scope="session")
def artifacts(training_database):
    """Each model, trained once. The database is left with them active and 60 other patients."""
    database = training_database
    migrate(database.connection)
    add_records(database.connection, [hospital(5000, seed=0).records])
    summary = train(database.connection, database.settings, activate=True)
    assert (len(summary.done), summary.failed) == (3, {})
    with database.connection.begin():
        trained = {
            version.model: registry.load(
                database.connection, MODELS[version.model], version.model_version
            )
            for version in summary.done
        }
    database.rows("TRUNCATE ehr.patients, ehr.coverage, ehr.visits, ehr.notes, ehr.claims")
    add_records(database.connection, [hospital(60, seed=1, last_day=TODAY).records])
    database.close()
    return trained


@pytest.fixture(scope="session")
def scorers(artifacts):
    return {name: MODELS[name].load(artifact) for name, artifact in artifacts.items()}


@pytest.fixture
def trained(server_url, training_database, artifacts):
    yield from _create(server_url, template=training_database.name)
