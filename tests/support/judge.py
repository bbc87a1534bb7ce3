"""Perfetto's own trace processor, as the judge of a trace."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHELL = shutil.which("trace_processor_shell")
SEPARATOR = "\x1f"

ANY_VERSION = "Perfetto's trace processor"
OLD_VERSION = "Perfetto v47"
NEW_VERSION = "a trace processor newer than v47"
GET_WASM = "put micromamba on PATH, with which tools/test installs v47"
GET_SHELL = "put trace_processor_shell from Perfetto v58 or later on PATH"
HOW_TO_GET = {
    ANY_VERSION: f"{GET_SHELL}, or {GET_WASM}",
    OLD_VERSION: GET_WASM,
    NEW_VERSION: GET_SHELL,
}

# Rows that hide dropped data although Perfetto gives them a low severity.
PROBLEMS = """select name, sum(value) from stats where value > 0 and (
    severity in ('error', 'data_loss') or name glob '*_errors' or name glob '*_invalid*'
    or name glob '*_skipped*' or name glob '*_before_tracing_start' or name = 'misplaced_end_event'
    or name = 'process_tracker_parent_pid_changed') group by name"""


def missing(what):
    """A tool that is absent fails CI, and is a loud skip for anyone else."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def require_wasm():
    if not os.environ.get("PERFETTO_UI"):
        missing(OLD_VERSION if SHELL else ANY_VERSION)


def require_shell():
    """CI has only v47, so there too this is a skip."""
    if not SHELL:
        require_wasm()
        pytest.skip(f"needs {NEW_VERSION}")


def cell(text):
    if text in ("NULL", "[NULL]"):
        return None
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def ask_wasm(path, queries, **env):
    require_wasm()
    command = [ROOT / "tools/perfetto-sql", path]
    for sql in queries:
        command += [sql, f"select '{SEPARATOR}'"]
    env = os.environ | env
    # It opens no connection, and node would parse every certificate at each start.
    env.pop("NODE_EXTRA_CA_CERTS", None)
    output = subprocess.check_output(command, text=True, env=env, timeout=600)
    return [
        [tuple(map(cell, line.split("\t"))) for line in part.split("\n") if line]
        for part in output.split(SEPARATOR)[:-1]
    ]


def ask_shell(path, queries):
    """The shell prints CSV without escaping, so a row is split only outside quotes."""
    with tempfile.NamedTemporaryFile("w") as script:
        # A column is named after its expression, and the heading must stay on one line.
        lines = (" ".join(sql.split("\n")) for sql in queries)
        script.write("".join(f"{sql};\nselect 0 as '{SEPARATOR}';\n" for sql in lines))
        script.flush()
        done = subprocess.run([SHELL, "-q", script.name, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    parts = done.stdout.split(f'"{SEPARATOR}"\n0\n')[:-1]
    return [[split_row(row) for row in part.strip("\n").split("\n")[1:]] for part in parts]


def split_row(row):
    cells = []
    for piece in row.split(","):
        if cells and cells[-1][:1] == '"' and (cells[-1] == '"' or cells[-1][-1] != '"'):
            cells[-1] += "," + piece
        else:
            cells.append(piece)
    return tuple(cell(text[1:-1] if text[:1] == '"' else text) for text in cells)


def ask(path, queries):
    return ask_shell(path, queries) if SHELL else ask_wasm(path, queries)
