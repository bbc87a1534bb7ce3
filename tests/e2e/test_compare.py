"""The verdicts' arithmetic is in tests/unit/test_analysis.c. Here it meets real runs."""

import json

import pytest
from harness import WEFT, by_name, run, without_hidden_switches, workload

pytestmark = pytest.mark.quiet


def first_line(done):
    return without_hidden_switches(done.stdout).splitlines()[0]


def record_runs(lab, sides):
    """Interleaved, so that a drift in the machine falls on every side alike."""
    paths = {name: [] for name in sides}
    for number in range(5):
        for name, wait_ms in sides.items():
            lab.path = lab.folder / f"{name}{number}"
            paths[name].append(lab.record("--", workload("stages"), wait_ms).path)
    return paths


def test_a_planted_slowdown_is_found_and_a_repeat_is_not(lab):
    runs = record_runs(lab, {"base": 450, "same": 450, "slow": 550})
    slow = [*runs["base"], "--vs", *runs["slow"]]
    result = json.loads(run(WEFT, "compare", *slow, "--json").stdout)
    phases, [span] = by_name(result["phases"]), result["spans"]
    assert (phases["fetch"]["verdict"], phases["fetch"]["cause"]) == ("slower", "input")
    assert (
        15 < phases["fetch"]["change_percent"] < 25 and phases["steady"]["verdict"] == "no change"
    )
    assert (span["name"], span["verdict"], span["cause"]) == ("request", "slower", "input")
    assert [difference["name"] for difference in result["differences"]] == ["command"]

    gated = run(WEFT, "compare", *slow, "--fail-above", "10")
    assert gated.returncode == 1 and "fetch is" in gated.stderr
    assert "slower, mostly from time spent waiting for input" in first_line(gated)
    assert run(WEFT, "compare", "--fail-above", "50%", *slow).returncode == 0

    same = run(WEFT, "compare", *runs["base"], "--vs", *runs["same"], "--fail-above", "0")
    assert same.returncode == 0 and "slower" not in first_line(same)


def test_one_run_a_side_says_that_noise_is_unknown(lab):
    base = lab.record("--", workload("stages"), 10).path.rename(lab.folder / "base")
    new = lab.record("--syscalls", "none", "--", workload("marked")).path
    text = run(WEFT, "compare", base, "--vs", new).stdout
    assert "the noise is unknown" in text and "--syscalls none" in text
    phases = by_name(json.loads(run(WEFT, "compare", base, "--vs", new, "--json").stdout)["phases"])
    assert (phases["fetch"]["verdict"], phases["run"]["verdict"]) == ("removed", "added")
    assert phases["(whole recording)"]["verdict"] == "noise unknown"
    for args, status in [
        ([base], 2),
        ([base, "--vs"], 2),
        ([base, "--vs", new, "--fail-above", "x"], 2),
        ([base, "--vs", "/no/such"], 1),
    ]:
        assert run(WEFT, "compare", *args).returncode == status
