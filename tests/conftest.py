import os
import shutil
import signal
import tempfile
from pathlib import Path

import judge
import pytest

pytest.register_assert_rewrite("harness", "planted_waits", "reader", "skips", "source_checks")
from harness import Lab  # noqa: E402

pytest_plugins = ["skips"]


def make_lab():
    """The folder is on a real disk, and is removed with whatever was recorded into it."""
    if os.geteuid() != 0:
        judge.missing("root")
    for name in [name for name in os.environ if name.startswith("SUDO_")]:
        del os.environ[name]
    lab = Lab(Path(tempfile.mkdtemp(prefix="weft-test-", dir="/var/tmp")))
    yield lab
    lab.close()
    shutil.rmtree(lab.folder)


lab = pytest.fixture(make_lab, name="lab")
# For what a file's tests share.
shared_lab = pytest.fixture(make_lab, name="shared_lab", scope="module")


def pytest_configure():
    """weft keeps ignoring a signal that it inherits ignored, as from `&` or nohup."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """Kernel tests go machine by machine, so that one is judged while later ones still run."""
    places = {None: 0}

    def place(item):
        machine = item.callspec.params.get("machine") if hasattr(item, "callspec") else None
        return places.setdefault(machine, len(places))

    items.sort(key=place)
