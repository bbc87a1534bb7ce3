"""What report and compare take, say and write, mostly on traces with known times."""

import gzip
import json
import os
import re
import shlex

import pytest
from app_traces import event
from harness import WEFT, by_name, run, weft, workload

NOBODY = 65534


def write_runs(lab, side, *runs):
    """Each run gives its spans' lengths in microseconds, by name."""
    return [
        lab.write(
            f"{side}{number}.json",
            [
                event("X", name, 1000 * i, dur=length)
                for i, (name, length) in enumerate(spans.items())
            ],
        )
        for number, spans in enumerate(runs)
    ]


def compare(lab, base, new, *options, status=0):
    # The last span pins the length of the whole.
    sides = [
        write_runs(lab, side, *(spans | {"end": 1} for spans in runs))
        for side, runs in (("base", base), ("new", new))
    ]
    return weft("compare", *sides[0], "--vs", *sides[1], *options, status=status).stdout


def report(*args, **options):
    return json.loads(weft("report", "--json", *args, **options).stdout)


def test_a_trace_gives_one_report_however_it_comes(lab):
    trace = lab.record("--stacks", "--", workload("marked")).path
    expected = report(trace)
    packed = lab.write("t.gz", gzip.compress(trace.read_bytes()))
    assert run("zstd", trace, "-o", lab.folder / "t.zst").returncode == 0
    (lab.folder / "folder").mkdir()
    lab.write("folder/t", trace.read_bytes())
    for path in (packed, lab.folder / "t.zst", lab.folder / "folder"):
        assert report(path) == expected
    # Only what is not a plain trace needs room in TMPDIR.
    for path, scratch in ((trace, "/no/such"), (packed, lab.folder)):
        command = f"cat {path} | TMPDIR={scratch} {WEFT} report --json -"
        assert json.loads(run("sh", "-c", command).stdout) == expected


def test_damage_shows_through_compression(lab):
    data = bytearray(lab.record("--", workload("burst"), "getppid", 100000).path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    plain = report(lab.write("bad", bytes(data)))
    assert not plain["complete"] and report(lab.write("bad.gz", gzip.compress(data))) == plain


def test_an_imported_file_is_reported_as_its_conversion_is(lab):
    [path] = write_runs(lab, "run", {"parse": 30, "load": 500})
    direct = report(path)
    assert direct == report(lab.convert(path).path)
    assert by_name(direct["spans"])["load"]["total_ns"] == 500000


@pytest.mark.parametrize(
    ("base", "new", "first_line"),
    [
        ([{"a": 200}] * 2, [{"a": 400}] * 2, r"a is 100.0% slower, and has no scheduling"),
        (
            [{"a": 900, "b": 100}] * 2,
            [{"a": 300, "b": 200}] * 2,
            r"a is 66.7% faster.* b is 100.0% slower",
        ),
        (
            [{"a": 900, "b": 100}] * 2,
            [{"a": 1800, "b": 50}] * 2,
            r"a is 100.0% slower.* b is 50.0% faster",
        ),
        (
            [{"a": 100}, {"a": 300}],
            [{"a": 300}, {"a": 500}],
            r"The runs are too noisy .* less than 425% .* of a, whose median moved by \+100.0%",
        ),
        ([{"a": 200}] * 2, [{"b": 400}] * 2, r"No time that both .* 1 added, 1 removed"),
        ([{"a": 200}], [{"a": 201}], r"No time differs by 2% or more, but the noise is unknown"),
        ([{"a": 200}] * 2, [{"a": 200}] * 2, r"Nothing changed .* 2% .* CPU time was not recorded"),
    ],
)
def test_the_first_line_never_reassures_more_than_the_rows(lab, base, new, first_line):
    line = compare(lab, base, new).splitlines()[0]
    assert re.match(first_line, line)
    result = json.loads(compare(lab, base, new, "--json"))
    assert result["summary"] == line
    assert {row["cpu_verdict"] for row in result["spans"]} == {"unknown"}


def test_long_tables_keep_the_rows_that_matter(lab):
    base = {f"item {i}": 100 for i in range(2000)}
    new = base | {"item 1998": 10, "item 1999": 110}
    page = lab.folder / "page.html"
    text = compare(lab, [base] * 2, [new] * 2, "--html", page, "--fail-above", 5, status=1)
    assert "Spans (500 of 2,001)" in text
    data = json.loads(re.search('application/json">(.*?)</script>', page.read_text(), re.S)[1])
    assert [row["name"] for row in data["spans"][:2]] == ["item 1999", "item 1998"]
    assert (len(data["spans"]), data["row_counts"]["spans"]) == (500, 2001)
    assert len(json.loads(compare(lab, [base], [new], "--json"))["spans"]) == 2001


@pytest.mark.parametrize("command", ["report {0}", "compare {0} --vs {0}"])
def test_a_page_is_written_with_the_callers_rights(lab, command):
    [path] = write_runs(lab, "run", {"a": 1})
    os.chown(lab.folder, NOBODY, NOBODY)
    roots = lab.write("roots", "kept")
    (lab.folder / "link.html").symlink_to(roots)
    sudo = os.environ | {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_USER": "nobody"}
    words = [*shlex.split(command.format(path)), "--html"]
    weft(*words, "page.html", cwd=lab.folder, env=sudo)
    page = (lab.folder / "page.html").stat()
    assert (page.st_uid, page.st_mode & 0o777) == (NOBODY, 0o600)
    for name, message in [("link.html", "symbolic link"), ("roots", "rights of sudo's caller")]:
        assert message in weft(*words, name, cwd=lab.folder, env=sudo, status=1).stderr
    assert roots.read_text() == "kept"
    assert "holds a trace" in weft(*words, path, status=1).stderr


@pytest.mark.parametrize("command", ["convert", "merge"])
def test_a_name_that_promises_another_format(lab, command):
    [path] = write_runs(lab, "run", {"a": 1})
    for name in ("x.svgz", "x.SVG.gz", "x.pprof.gz"):
        assert "cannot be a" in weft(command, path, "-o", lab.folder / name, status=2).stderr
        assert not (lab.folder / name).exists()
    for name, is_warned in [("x.TXT", True), ("x.folded.gz", True), ("x.pb", False)]:
        assert (
            "despite its ending" in lab.merge(path, name=name, command=command).stderr
        ) == is_warned


def test_a_warning_for_many_inputs_is_printed_once(lab):
    whole = json.dumps([event("X", "a", 1, dur=1)] * 2)
    paths = [lab.write(f"{name}.json", whole[:-9]) for name in "abcdefg"]
    odd = lab.write("odd.json", [event("X", "a", 1, dur=1), event("?", "b", 1)])
    for done in (lab.merge(*paths, odd), weft("compare", *paths, "--vs", odd)):
        [line] = [line for line in done.stderr.splitlines() if "cut short" in line]
        assert "a.json was cut short" in line and "and 6 more" in line and "b.json" in line
        assert "odd.json" in done.stderr
    assert lab.merge("-v", *paths).stderr.count("cut short") == 7


def test_characters_that_reorder_or_hide_text_are_escaped(lab):
    hidden = "\u202e\u2066\u200b\u2028\ufeff\x85\x7f\U000e0041"
    name = f"caf\u00e9 \u05d0{hidden}"
    [base] = write_runs(lab, "base", {name: 1})
    [new] = write_runs(lab, "new", {name: 9})
    for args, status in [
        (["report", base], 0),
        (["compare", base, "--vs", new, "--fail-above", 1], 1),
        (["report", name], 1),
    ]:
        done = weft(*args, status=status)
        assert "caf\u00e9 \u05d0\\xe2\\x80\\xae" in done.stdout + done.stderr
        assert not set(hidden) & set(done.stdout + done.stderr)
    text = weft("report", base, "--json").stdout
    assert not set(hidden) & set(text) and json.loads(text)["spans"][0]["name"] == name


def test_compare_warns_when_more_phases_overlap(lab):
    def ranks(count):
        marks = [f'{WEFT} mark {end} "$0" {n}' for end in ("begin", "end") for n in range(count)]
        script = "; ".join(marks)
        return lab.record("--marks", "targets", "--", "sh", "-c", script, "a\x1b[2J").path

    one, two = ranks(1).rename(lab.folder / "one"), ranks(2)
    warning = r"phases named 'a\x1b[2J' overlap and are added up, 1 in the base and 2 in the new."
    assert f"WARNING: {warning}" in weft("compare", one, "--vs", two).stdout
    assert "overlap" not in weft("compare", two, "--vs", two).stdout


def test_compare_says_that_a_folder_is_one_run(lab):
    (lab.folder / "runs").mkdir()
    runs = write_runs(lab, "runs/", {"a": 1}, {"a": 2})
    done = weft("compare", lab.folder / "runs", "--vs", *runs)
    assert done.stderr.count("runs is merged into one run") == 1
    assert "1 base run against 2 new" in done.stdout
