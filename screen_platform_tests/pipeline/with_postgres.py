"""Dagster's records in a PostgreSQL server of the test's own: `make test-postgres`."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg2
import pytest
import yaml

from screen_platform_tests.pipeline.served import free_port, served, wait_for
from screen_platform_tests.reference_pages import DOCS
from screen_platform_tests.simulated import HITS, Folder, Lab


@pytest.fixture
def postgres():
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    owner = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        if owner:
            shutil.chown(data, owner)

        def call(program, *arguments):
            command = [programs / program, "--pgdata", data, *arguments]
            subprocess.run(command, check=True, user=owner, cwd=data, stdout=subprocess.DEVNULL)

        call("initdb", "--auth=trust", "--username=dagster", "--no-sync", "--encoding=UTF8")
        call("pg_ctl", "start", "--options", f"-h 127.0.0.1 -p {port} -k {data} -F")
        try:
            yield f"postgresql://dagster@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def test_the_manuals_settings_put_runs_of_the_cli_and_the_daemon_there(
    postgres, folder, tmp_path, monkeypatch
):
    lab = Lab(tmp_path / "home", watch_seconds=1)
    page = (DOCS / "service.md").read_text("utf-8")
    settings = re.search(r"```yaml\n(# dagster/dagster.yaml.*?)```", page, re.DOTALL)[1]
    assert yaml.safe_load(settings)["telemetry"] == {"enabled": False}
    (lab.home.dagster / "dagster.yaml").write_text(settings)
    unset = lab.command("run", folder.path)
    assert (unset.returncode, "DAGSTER_PG_URL" in unset.stdout) == (2, True)

    monkeypatch.setenv("DAGSTER_PG_URL", postgres)
    done = lab.command("run", folder.path)
    assert done.returncode == 0, done.stdout
    Folder(lab.home.screens / "dropped")

    def ask(query):
        with psycopg2.connect(postgres) as connection, connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetchall()

    with served(lab.home):
        finished = "select partition from runs where status = 'SUCCESS' order by 1"
        wait_for(lambda: ask(finished) == [("dropped",), ("pilot",)])
    assert lab.hits("pilot") == lab.hits("dropped") == HITS
    assert ask(
        "select count(*) from asset_check_executions "
        "where check_name = 'verdict' and execution_status = 'SUCCEEDED'"
    ) == [(6,)]
    assert not list(lab.home.dagster.rglob("*.db"))
