"""What the tests of generated code share."""

from collections import Counter

UNKNOWN = "[unknown]"
# A container: no map is left in the machine's /tmp, and this one goes with the process.
OWN_TMP = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /tmp && exec "$0" "$@"']


def leaves(trace):
    """The time, function, module and place of the innermost frame of each sample on a CPU."""
    return [
        (e["at"], *(str(e[key]).split(";")[-2] for key in ("stack", "modules", "places")))
        for e in trace.events("sample")
        if not (e["blocked"] or e["woke"])
    ]


def names_in_runs(trace, output):
    """For each run that fake_jit.c printed: its name, and what generated code was called in it."""
    generated = [leaf for leaf in leaves(trace) if leaf[2] in ("[jit]@", f"{UNKNOWN}@")]
    runs = [line.split() for line in output.splitlines() if line != "ready"]
    return [
        (name, Counter(function for at, function, *_ in generated if int(begin) < at < int(end)))
        for name, begin, end in runs
    ]


def assert_runs_are_named(trace, output):
    runs = names_in_runs(trace, output)
    assert runs
    for name, found in runs:
        assert set(found) == {name} and found[name] > 20, runs
