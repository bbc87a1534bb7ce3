"""What the tests of the pages share: a recording, and figures spelt as the text spells them."""

import re

from harness import WEFT, weft, workload

HOSTILE = "</script><script>document.title='owned'</script><img src=//127.0.0.1:9/x>"
LONG_NAME = "an_unbroken_name_" * 7
TIME_UNITS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}
SIZE_UNITS = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}
NOTHING = "\N{EN DASH}"


def record_phases(lab, nap_ms=20):
    """The phase `<script>` holds four others. `profile` runs in two more, as two processes."""
    program = lab.build("profile.c")
    steps = [
        f"{WEFT} mark begin '<script>'; {workload('resources')} file; {WEFT} mark end '<script>'",
        f'{WEFT} mark begin "$0"; {program} 200 {nap_ms}; {WEFT} mark end "$0"',
        f"{WEFT} mark begin {LONG_NAME}; {program} 60 20; {WEFT} mark end {LONG_NAME}",
    ]
    options = ["--stacks", "--marks", "targets", "--interval", "20ms"]
    return lab.record(*options, "--", "sh", "-ec", "; ".join(steps), HOSTILE)


def write_page(lab, *words):
    """Gives the page's path, and the text that came with it."""
    page = lab.folder / f"page{len(list(lab.folder.glob('*.html')))}.html"
    return page, weft(*words, "--html", page).stdout


def spelt(value, units=TIME_UNITS):
    if not value:
        return NOTHING
    unit = next(unit for unit, factor in units.items() if value >= factor)
    number = value / units[unit]
    decimals = 0 if units[unit] == 1 or number >= 99.95 else 1 if number >= 9.995 else 2
    return f"{number:.{decimals}f} {unit}"


def counted(number):
    return f"{number:,}" if number else NOTHING


def times_in(text):
    """In nanoseconds."""
    found = re.findall(r"([\d.]+) ([mun]?s)\b", text)
    return [float(number) * TIME_UNITS[unit] for number, unit in found]
