"""Reads the JSON of `weft why`."""

from harness import weft, without_hidden_switches, workload

MS = 10**6


def record_scene(lab, scene, cause_ms=300, bystander_ms=200, options=()):
    return lab.record(*options, "--", workload("chains"), scene, cause_ms, bystander_ms)


def on_path(answer, name, table="threads", kind=None):
    rows = (row for row in answer[table] if row["name"] == name and row.get("kind") == kind)
    return sum(row["path_ns"] for row in rows)


def of_kind(answer, kind):
    return sum(row["path_ns"] for row in answer["resources"] if row["kind"] == kind)


def opening(trace, *options):
    """The lines before the first table."""
    return without_hidden_switches(weft("why", trace.path, *options).stdout).split("\n\n")[0]
