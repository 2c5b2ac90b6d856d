import pwd
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
from calling import call
from support import command, refusal, until

from scoring.db.embedded.server import EmbeddedServer


def postmaster(server):
    return psutil.Process(int((server.data / "postmaster.pid").read_text().split()[0]))


def test_a_new_database_is_migrated_and_survives_a_stop(home, tmp_path):
    url = command("db", "url", NIGHTROUNDS_HOME=home, PGPORT=1, COLUMNS=20).stdout
    assert url.count("\n") == 1
    with psycopg.connect(url.strip()) as connection:
        connection.execute("INSERT INTO ehr.patients VALUES ('p1')")

    assert "has stopped" in call("db", "stop", NIGHTROUNDS_HOME=home).stdout
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(url.strip())
    assert "was not running" in call("db", "stop", NIGHTROUNDS_HOME=home).stdout

    done = call("sql", "SELECT patient_id FROM ehr.patients", "--csv", NIGHTROUNDS_HOME=home)
    assert done.stdout == "patient_id\np1\n"
    assert call("db", "url", NIGHTROUNDS_HOME=home).stdout == url
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def test_the_server_is_closed_to_others(home):
    server = EmbeddedServer(home)
    url = server.start()

    with psycopg.connect(url) as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
        methods = connection.execute("SELECT DISTINCT auth_method FROM pg_hba_file_rules")
        assert methods.fetchall() == [("scram-sha-256",)]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(url, password="a guess")
    for path in (server.folder, server.data, server.password_file, server.sockets):
        assert path.stat().st_mode & 0o077 == 0
    assert postmaster(server).uids().real not in (0, pwd.getpwnam("nobody").pw_uid)


def test_the_server_log_holds_no_values(home):
    server = EmbeddedServer(home)
    with psycopg.connect(server.start()) as connection, pytest.raises(psycopg.DataError):
        connection.execute("SELECT 'MARKER'::int")
    server.stop()

    log = (server.data / "server.log").read_text()
    assert "ready to accept connections" in log
    assert "MARKER" not in log


def test_first_commands_at_once_share_one_server(home):
    def count(_):
        return command("sql", "SELECT count(*) FROM ehr.visits", "--csv", NIGHTROUNDS_HOME=home)

    with ThreadPoolExecutor() as pool:
        assert [done.stdout for done in pool.map(count, range(3))] == ["count\n0\n"] * 3


@pytest.mark.parametrize("fault", ["killed", "socket removed"])
def test_the_server_comes_back(home, fault):
    server = EmbeddedServer(home)
    with psycopg.connect(server.start()) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7 AS n")
    if fault == "killed":
        parent = postmaster(server)
        # Held still and killed last, it cannot start or reap a child meanwhile.
        parent.suspend()
        until(lambda: parent.status() == psutil.STATUS_STOPPED)
        processes = [*parent.children(), parent]
        for process in processes:
            process.kill()
        psutil.wait_procs(processes, timeout=30)
    else:
        shutil.rmtree(server.sockets)

    with psycopg.connect(EmbeddedServer(home).start()) as connection:
        assert connection.execute("SELECT n FROM kept").fetchone() == (7,)


def test_a_home_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "Set NIGHTROUNDS_HOME" in refusal(call("migrate", NIGHTROUNDS_HOME=tmp_path / "file"))
