import socket
from urllib.parse import quote, urlencode

import pytest
from calling import call
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from support import refusal


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_missing_server_is_named_and_the_password_is_not(closed_port):
    url = f"postgresql://me:MARKER@127.0.0.1:{closed_port}/ehr"
    message = refusal(call("run", NIGHTROUNDS_DATABASE_URL=url), status=75)
    assert f"Cannot connect to Postgres at 127.0.0.1, port {closed_port}" in message
    assert "MARKER" not in message


def test_a_missing_database_says_to_create_it(server_url):
    url = make_conninfo(server_url, dbname="absent")
    message = refusal(call("status", NIGHTROUNDS_DATABASE_URL=url))
    assert 'database "absent" does not exist. Create it' in message


def test_a_wrong_password_is_not_repeated(server_url):
    url = make_conninfo(server_url, password="MARKER")
    message = refusal(call("run", NIGHTROUNDS_DATABASE_URL=url))
    assert "did not accept the user name and password" in message
    assert "MARKER" not in message


@pytest.mark.parametrize(
    "password", ["a@MARKER", "MARKER/b", "a%zzMARKER", "a@b/MARKER", "MARKER/b?c"]
)
def test_a_password_that_breaks_the_url_is_not_repeated(password, closed_port):
    url = f"postgresql://localhost:{password}@127.0.0.1:{closed_port}/ehr"
    message = refusal(call("run", NIGHTROUNDS_DATABASE_URL=url))
    assert "percent-encode" in message
    assert "MARKER" not in message


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_each_spelling_of_the_url_connects(blank, scheme):
    url = f"{scheme}://?{urlencode(conninfo_to_dict(blank.url), quote_via=quote)}"
    assert call("migrate", NIGHTROUNDS_DATABASE_URL=url).returncode == 0
    printed = call("db", "url", NIGHTROUNDS_DATABASE_URL=url).stdout
    assert printed == url.replace("+psycopg", "") + "\n"
