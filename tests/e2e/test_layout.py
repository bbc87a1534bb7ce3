"""The linter of the layout names each kind of fault, and passes a tree without one."""

import sys

import judge
import pytest
from harness import run

SOUND = {
    "user/base/log.h": "",
    "user/model/event.h": '#include "base/log.h"',
    "user/formats/import.h": '#include "model/event.h"',
    "user/timeline/cut.h": "",
    "user/live/rings.c": '#include <bpf/bpf.h>\n#include "records.h"',
    "user/commands/record/dump.c": '#include "timeline/cut.h"',
    "bpf/records.h": "",
}
SWITCH = "\tswitch (kind) {\n\tcase EVENT_END:\n\tdefault:\n\t}"


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return run(sys.executable, judge.ROOT / "tools/check_layout.py", folder)


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, SOUND)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("user/base/text.c", '#include "model/event.h"', "base may not include user/model/event.h"),
        ("user/report/page.c", '#include "formats/import.h"', "report may not include"),
        ("user/timeline/play.c", '#include "records.h"', "timeline may not include bpf/records.h"),
        ("user/commands/doctor.c", "#include <bpf/btf.h>", "only user/live/ may include bpf/btf.h"),
        ("user/extra/one.c", "", "extra is not one of the layers"),
        ("user/model/event.c", '#include "model/names.h"', "a circle of includes"),
        ("user/timeline/cut.c", '#include "formats/import.h"', "depends on user/formats/import"),
        ("user/model/clone.c", SWITCH, "a switch over event kinds has a default"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, complaint):
    done = check(tmp_path, SOUND | {"user/model/names.h": '#include "model/event.h"', name: text})
    assert done.returncode == 1 and complaint in done.stderr
    assert len(done.stderr.splitlines()) == 1
