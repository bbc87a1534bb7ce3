"""Types the manual's commands as a user would, and sets what they print beside the page."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import judge
from harness import TIMEOUT, WEFT, run

PROGRAMS = judge.ROOT / "tests/programs/recipes"
REFRESH = bool(os.environ.get("WEFT_REFRESH_MANUAL"))
CUT = "..."
UID = 54321

ACCOUNTS = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nuser:x:{UID}:{UID}::/srv:/bin/sh\n",
    "shadow": "root:*:1::::::\nuser:*:1::::::\n",
    "group": f"root:x:0:\nuser:x:{UID}:\n",
    "sudoers": "Defaults !fqdn, !syslog, secure_path=/usr/local/bin:/usr/bin:/bin\n"
    "user ALL=(ALL) NOPASSWD: ALL\n",
}
# When this shell ends, the kernel ends whatever is left in its PID namespace.
BOOT = """for name in etc/*; do mount --bind "$name" "/$name"; done
    mount -t tmpfs none "$1"; mount --bind "$2" /usr/local; mount --bind home /srv
    mount -t tmpfs none /tmp; ip link set lo up; echo ready; read end || true"""


class Machine:
    """Namespaces in which a user with sudo works in /srv, and cannot see the checkout.

    They have their own ports and pids, so `pidof`, `-a` and marks meet no other test.
    """

    def __init__(self, folder, prefix=None):
        """`prefix` becomes /usr/local. By default it holds the weft under test and its header."""
        self.home = folder / "home"
        self.started = []
        shutil.copytree(PROGRAMS, self.home)
        for path in (self.home, *self.home.iterdir()):
            os.chown(path, UID, UID)
        (folder / "etc").mkdir()
        for name, text in ACCOUNTS.items():
            (folder / "etc" / name).write_text(text)
            (folder / "etc" / name).chmod(0o440 if name == "sudoers" else 0o644)
        if not prefix:
            prefix = folder / "prefix"
            shutil.copytree(judge.ROOT / "include", prefix / "include")
            (prefix / "bin").mkdir()
            shutil.copy(WEFT, prefix / "bin/weft")
        isolation = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc"]
        self.init = subprocess.Popen(
            [*isolation, "sh", "-ec", BOOT, "sh", judge.ROOT, prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
        )
        assert self.init.stdout.readline() == b"ready\n"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.init.stdin.close()
        for process in (*self.started, self.init):
            process.wait(TIMEOUT)

    def shell(self, command):
        spaces = f"/proc/{self.init.pid}/ns"
        return [
            *("nsenter", f"--mount={spaces}/mnt", f"--net={spaces}/net"),
            f"--pid={spaces}/pid_for_children",
            *("setpriv", f"--reuid={UID}", f"--regid={UID}", "--init-groups"),
            *("env", "-i", "-C", "/srv", "HOME=/srv", "PATH=/usr/local/bin:/usr/bin:/bin"),
            *("sh", "-ec", command),
        ]

    def type(self, command, status=0):
        """Gives what a terminal would show."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        done = run(*self.shell(command), capture_output=False, stderr=subprocess.STDOUT, **streams)
        assert done.returncode == status, f"$ {command}\n{done.stdout}"
        return done.stdout

    def start(self, command):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        self.started.append(subprocess.Popen(self.shell(f"exec {command}"), text=True, **streams))
        return self.started[-1]

    def start_server(self):
        self.type("gcc -g -pthread server.c -o server")
        assert self.start("./server").stdout.readline() == "ready\n"

    def follow(self, step, status=0):
        """Types a step's command. Each table that the page shows must be in what it prints."""
        step.printed = self.type(step.command, status)
        fresh = cut_like(step.shown, step.printed)
        if REFRESH and step.shown:
            page = step.page.read_text()
            step.page.write_text(page.replace(f"\n{step.shown}", f"\n{fresh}", 1))
            step.shown = fresh
        return step


@dataclass
class Step:
    """A command of a console block, the output that the page shows, and the output of today."""

    page: os.PathLike
    command: str
    shown: str
    printed: str = ""

    def says(self, *patterns):
        for pattern in patterns:
            assert re.search(pattern, self.printed, re.M), f"no {pattern!r} in\n{self.printed}"
            assert re.search(pattern, self.shown, re.M), f"no {pattern!r} in {self.page}"


def section(page, heading):
    return page.read_text().split(f"# {heading}\n")[1].split("\n## ")[0]


def steps(page, heading):
    """A command starts with `$ `, and goes on in lines that start with `> `."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", section(page, heading), re.M | re.S))
    found = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", blocks, re.M)
    return [Step(page, command.replace("\n> ", "\n").strip(), shown) for command, shown in found]


def title(paragraph):
    """Its first line, up to any number."""
    return re.match(r"[^\d(\n]*", paragraph)[0].strip()


def is_wanted(line, old):
    """Notes and warnings come and go with the machine, so only those that were chosen stay."""
    return not line.startswith(("Note:", "WARNING:")) or line[:30] in old


def cut_like(shown, printed):
    """The paragraphs of `printed` that `shown` has, with CUT in the same places.

    Output that opens the page's excerpt is the first paragraph. Others are found by their titles.
    """
    paragraphs = printed.strip("\n").split("\n\n")
    pieces = re.split(rf"(^{re.escape(CUT)}\n|^\n)", shown, flags=re.M)
    for index in range(0, len(pieces), 2):
        if old := pieces[index]:
            alike = [text for text in paragraphs if index == 0 or title(text) == title(old)]
            assert alike, f"nothing is called {title(old)!r} in\n{printed}"
            lines = f"{alike[0]}\n".splitlines(keepends=True)
            pieces[index] = "".join(line for line in lines if is_wanted(line, old))
    return "".join(pieces)
