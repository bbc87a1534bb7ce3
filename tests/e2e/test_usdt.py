import shutil
from pathlib import Path

from harness import WEFT, arg, run
from skips import skippable


def test_arguments_semaphores_and_pairs(lab):
    program = lab.build("usdt.c")
    probes = ["--usdt", "shop:order-start..order-done@n=arg1,item=arg2:str", "--usdt", "shop:tick"]
    trace = lab.record(*probes, "--", program)
    orders = [(begin["n"], begin["item"]) for begin in trace.begins("shop:order__start")]
    assert orders == [(n, "book") for n in range(5)]
    with skippable():
        orders, ticks = trace.ask(
            f"""select {arg("n")}, {arg("item")}, child.name from slice join slice child on child.parent_id = slice.id
            where slice.name = 'shop:order__start' order by 1""",
            f"select {arg('arg1')}, {arg('arg2')}, {arg('arg3')}, dur from slice where name = 'shop:tick'",
        )
        assert orders == [(n, "book", "sys_getppid") for n in range(5)]
        assert ticks == [(42, -7, -1, 0)]


def test_constants_have_their_declared_size_and_sign(lab):
    trace = lab.record("--usdt", "shop:limits", "--", lab.build("usdt.c"))
    columns = ", ".join(arg(f"arg{position}") for position in range(1, 5))
    rows = trace.rows(f"select {columns} from slice where name = 'shop:limits'")
    assert rows == [(2**32 - 1, 200, -3, 2**40)]


def test_mistakes_are_named(lab):
    program = lab.build("usdt.c")
    for probe, message in [
        ("shop:tock", "did you mean tick"),
        ("shop:tick@arg4", "has 3 arguments"),
        ("shop:order__start..order__dome", "did you mean order__done"),
        ("tick", "is not [BINARY:]PROVIDER:NAME"),
    ]:
        assert message in lab.record("--usdt", probe, "--", program, status=125).stderr
    assert "shop:tick (3 arguments)" in run(WEFT, "probes", program, "shop:*").stdout


def test_debians_python(lab):
    python = shutil.copy(Path("/usr/bin/python3").resolve(), lab.folder / "python3")
    script = "import gc, json\nfor _ in range(12): gc.collect(1)"
    imports = "python:import__find__load__start..import__find__load__done@module=arg1:str"
    probes = ["--usdt", "python:gc__start..gc__done@generation=arg1", "--usdt", imports]
    [(collections,)], nested = lab.record(*probes, "--", python, "-I", "-c", script).ask(
        f"select count(*) from slice where name = 'python:gc__start' and {arg('generation')} = 1 and dur > 0",
        f"select extract_arg(parent.arg_set_id, 'debug.module') from slice join slice parent"
        f" on slice.parent_id = parent.id where {arg('module')} = 'json.decoder'",
    )
    assert 12 <= collections <= 16 and nested == [("json",)]
