"""A private PostgreSQL cluster in a test's folder, which listens on no port."""

import os
import pwd
from pathlib import Path

import judge
from harness import run, wait_until


def make_cluster(lab):
    """Gives the folder of the programs, and the options with which to start the server."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = programs.parent if programs else judge.missing("PostgreSQL")
    nobody = pwd.getpwnam("nobody")
    os.chown(lab.folder, nobody.pw_uid, nobody.pw_gid)
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "cwd": lab.folder}
    made = run(programs / "initdb", "-N", "-U", "tester", "--locale=C", "data", **account)
    assert made.returncode == 0, made.stderr
    return programs, account


def start_postgres(lab):
    programs, account = make_cluster(lab)
    server = lab.spawn(
        programs / "postgres", "-D", "data", "-F", "-h", "", "-k", lab.folder, **account
    )
    wait_until(lambda: run(programs / "pg_isready", "-h", lab.folder).returncode == 0, "PostgreSQL")
    return server, [programs / "psql", "-XqAt", "-h", lab.folder, "-U", "tester", "postgres"]
