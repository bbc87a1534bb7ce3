"""The machines that docs/kernels.md lists, and how to run scenarios on each."""

import lzma
import os
import platform
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import judge
import pytest
from harness import BUILD, run

HERE = Path(__file__).parent
TIMEOUT = 600
DISK_BYTES = 256 << 20
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
NATIVE = ARCHITECTURES[platform.machine()]
EMULATORS = {
    "amd64": ("qemu-system-x86_64", "-M", "q35"),
    "arm64": ("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72"),
}
CONSOLES = {"amd64": "ttyS0", "arm64": "ttyAMA0"}


def programs_for(architecture):
    """What `make guest-files` or `make guest-files-arm64` made."""
    return BUILD / "guest" if architecture == NATIVE else BUILD / architecture / "guest"


def unpacked(suite, architecture, package):
    done = run(judge.ROOT / "tools/debian-unpack", suite, architecture, package)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def ending(console):
    return "\n".join(console.read_text(errors="replace").splitlines()[-50:])


@dataclass(frozen=True)
class Host:
    name = "host"
    linux = platform.release()
    architecture = NATIVE
    in_ci = True

    def run(self, scenarios, folder):
        """The programs are copied, so that no other process is trapped by their probes."""
        programs = shutil.copytree(programs_for(NATIVE) / "bin", folder / "bin")
        results = folder / "results"
        results.mkdir()
        environment = {"PATH": f"{programs}:{os.environ['PATH']}"}
        done = run(HERE / "scenarios", *scenarios, cwd=results, env=environment)
        assert done.returncode == 0, done.stderr
        return results


@dataclass(frozen=True)
class Guest:
    name: str
    linux: str
    suite: str
    architecture: str
    options: str
    in_ci: bool
    cpus: int = 2

    def add_python(self, root):
        for package in ("python3.11-minimal", "libpython3.11-minimal"):
            folder = unpacked("bookworm", self.architecture, package) / "usr"
            ignored = shutil.ignore_patterns("share", "lib-dynload")
            shutil.copytree(folder, root / "usr", symlinks=True, ignore=ignored, dirs_exist_ok=True)
        for package, name in (("libexpat1", "libexpat.so.1"), ("zlib1g", "libz.so.1")):
            [library] = unpacked("bookworm", self.architecture, package).rglob(name)
            shutil.copy(library, root / "lib")

    def make_initramfs(self, folder, package):
        root = shutil.copytree(programs_for(self.architecture), folder / "root")
        for name in ("dev", "etc", "proc", "results", "sys", "tmp"):
            (root / name).mkdir()
        (root / "lib64").symlink_to("lib")
        (root / "bin/sh").symlink_to("busybox")
        (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nguest:x:1000:1000::/:/bin/sh\n")
        (root / "etc/group").write_text("guest:x:1000:\nstaff:x:50:other,guest\n")
        busybox = unpacked("bookworm", self.architecture, "busybox-static") / "bin/busybox"
        shutil.copy(busybox, root / "bin")
        if self.architecture == "arm64":
            shutil.copytree(
                unpacked("bookworm", "armhf", "busybox-static") / "bin", root / "32-bit"
            )
        self.add_python(root)
        for module in package.rglob("overlay.ko*"):
            content = module.read_bytes()
            is_packed = module.suffix == ".xz"
            (root / "overlay.ko").write_bytes(lzma.decompress(content) if is_packed else content)
        shutil.copy(HERE / "init", root)
        shutil.copy(HERE / "scenarios", root)
        script = "chmod -R a+rX . && find . | cpio -o -H newc -R 0:0 --quiet -O ../initramfs"
        subprocess.check_call(script, shell=True, cwd=root)
        return folder / "initramfs"

    def run(self, scenarios, folder):
        emulator = EMULATORS[self.architecture]
        for tool in (emulator[0], "cpio"):
            if not shutil.which(tool):
                judge.missing(tool)
        package = unpacked(self.suite, self.architecture, f"linux-image-cloud-{self.architecture}")
        [kernel] = package.rglob("vmlinuz*")
        initramfs = self.make_initramfs(folder, package)
        disk, console = folder / "disk", folder / "console"
        with disk.open("wb") as file:
            file.truncate(DISK_BYTES)
        words = (
            f"console={CONSOLES[self.architecture]} quiet panic=-1 mitigations=off {self.options}"
        )
        options = {
            # With a thread for each CPU, QEMU can run stale code after the kernel has patched
            # in a tracepoint, and the guest dies on an int3.
            "-accel": "tcg,thread=single",
            "-nic": "none",
            "-display": "none",
            "-smp": self.cpus,
            "-m": "2G",
            "-serial": f"file:{console}",
            "-drive": f"file={disk},format=raw,if=none,id=results",
            "-device": "nvme,drive=results,serial=results",
            "-kernel": kernel,
            "-initrd": initramfs,
            "-append": f"{words} SCENARIOS={','.join(scenarios)}",
        }
        command = [*emulator, "-nodefaults", "-no-reboot"]
        command += [str(word) for pair in options.items() for word in pair]
        try:
            done = subprocess.run(
                command, input="", capture_output=True, text=True, timeout=TIMEOUT
            )
        except subprocess.TimeoutExpired:
            pytest.fail(f"{self.name} timed out:\n{ending(console)}")
        assert done.returncode == 0, done.stderr
        with tarfile.open(disk) as archive:
            finished = "./tainted" in archive.getnames()
        assert finished, f"{self.name} died:\n{ending(console)}"
        results = folder / "results"
        results.mkdir()
        subprocess.check_call(["tar", "-xf", disk, "-C", results])
        return results


def listed_guests():
    page = (judge.ROOT / "docs/kernels.md").read_text()
    rows = re.findall(r"^\| `(\S+)` \| (\S+) \| (\w+) \| (\w+) \|(.*)\| (yes|no) \|$", page, re.M)
    assert rows, "docs/kernels.md lists no kernels"
    return [Guest(*row[:4], options=row[4].strip("` "), in_ci=row[5] == "yes") for row in rows]


def chosen(words):
    """`all`, `ci` or names."""
    machines = [Host(), *listed_guests()]
    unknown = set(words) - {"all", "ci", *(machine.name for machine in machines)}
    assert not unknown, f"docs/kernels.md does not list {unknown}"
    return [m for m in machines if "all" in words or m.name in words or (m.in_ci and "ci" in words)]
