"""The command line, the streams, the exit status and the messages."""

import contextlib
import os
import pty
import re
import socket
import subprocess
import threading

import judge
import pytest
from harness import WEFT, Trace, run

REFUSALS = [
    ([], 125, "nothing to record"),
    (["--bogus"], 125, "--bogus is not an option"),
    (["-a", "-d"], 125, "-d needs a value"),
    (["-a", "-p", "1"], 125, "only one of"),
    (["-p", "4194999"], 125, "no such process: 4194999"),
    (["-p", "12x"], 125, "'12x' is not a process id"),
    (["--cgroup", "/no/such"], 125, "no such cgroup"),
    (["-d", "soon", "RAN"], 125, "-d: 'soon' is not a time"),
    (["-d", "0", "RAN"], 125, "no time to record"),
    (["--min-duration", "-1", "RAN"], 125, "--min-duration: '-1'"),
    (["--buffer-size", "1", "RAN"], 125, "between 4K and 1G"),
    (["--compress", "lz4", "RAN"], 125, "'lz4' is not zstd"),
    (["--compress", "zstd:99", "RAN"], 125, "1 to 19"),
    (["--sched", "some", "RAN"], 125, "not all or none"),
    (["--syscalls", "reed", "RAN"], 125, "no syscall 'reed'"),
    (["-f", "main@arg7", "RAN"], 125, "not from arg1 to arg6"),
    (["-f", "main@arg1:float", "RAN"], 125, "'float' is not a type"),
    (["-f", "libnone:f", "RAN"], 125, "named 'libnone'"),
    (["-a", "-f", "main"], 125, "no one executable"),
    (["--stacks=lbr", "RAN"], 125, "not dwarf or fp"),
    (["-F", "99", "RAN"], 125, "need --stacks"),
    (["--interval", "1ms", "RAN"], 125, "under 10ms"),
    (["--user", "no-such-user", "RAN"], 125, "no user 'no-such-user'"),
    (["-o", "/no/such/t", "RAN"], 125, "cannot write /no/such/t: No such file"),
    (["-o", ".", "RAN"], 125, "Is a directory"),
    (["-o", "/dev/full", "RAN"], 125, "No space left"),
    (["-o", "%r", "RAN"], 125, "rank"),
    (["-o", "100%", "RAN"], 125, "must be followed"),
    (["--pid-file", "/no/such/p", "RAN"], 125, "pid file /no/such/p"),
    (["--", "no-such-command"], 127, "no-such-command: command not found"),
    (["--", "/etc/passwd"], 126, "Permission denied"),
    (["--", "/etc"], 126, "Is a directory"),
]


def assert_refused(lab, args, status, message, **options):
    lab.path.write_text("earlier")
    before = sorted(lab.folder.iterdir())
    stderr = lab.record(*args, status=status, **options).stderr
    assert message in stderr and stderr.count("\n") == 1
    assert sorted(lab.folder.iterdir()) == before and lab.path.read_text() == "earlier"


@pytest.mark.parametrize(("args", "status", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_a_refusal_is_one_line_and_changes_nothing(lab, args, status, message):
    if args[-1:] == ["RAN"]:
        args = [*args[:-1], "--", "touch", "ran"]
    assert_refused(lab, args, status, message)


def test_an_exec_that_fails_late_changes_nothing(lab):
    script = lab.folder / "script"
    script.write_text("#!/no/such/shell\n")
    script.chmod(0o755)
    assert_refused(lab, ["--", script], 127, "interpreter")


def test_a_kernel_without_btf_is_named(lab):
    hide = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
    assert_refused(lab, ["--", "touch", "ran"], 125, "CONFIG_DEBUG_INFO_BTF", prefix=hide)
    done = run(*hide, WEFT, "doctor")
    assert done.returncode == 1 and "CONFIG_DEBUG_INFO_BTF" in done.stdout


def test_a_refused_program_gives_no_verifier_dump(lab):
    """Root of a user namespace has every capability, and none that counts for BPF."""
    if run("unshare", "-r", "true").returncode:
        judge.missing("a user namespace, which the kernel refuses in a chroot")
    assert_refused(lab, ["--", "touch", "ran"], 125, "does not permit", prefix=["unshare", "-r"])
    assert "libbpf" in lab.record("-v", "--", "true", prefix=["unshare", "-r"], status=125).stderr


def test_a_thread_id_points_to_its_process(lab):
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    try:
        assert_refused(lab, ["-p", thread.native_id], 125, f"give its process, {os.getpid()}")
    finally:
        done.set()


def test_doctor_approves_of_this_machine(lab):
    done = run(WEFT, "doctor")
    assert done.returncode == 0 and "weft can record here" in done.stdout


def test_help_version_and_wrong_usage():
    assert "--min-duration" in run(WEFT, "record", "--help").stdout
    assert re.fullmatch(r"weft \d\S*\n", run(WEFT, "--version").stdout)
    assert [run(WEFT, *args).returncode for args in ([], ["bogus"], ["doctor", "x"])] == [2] * 3


def test_the_command_keeps_its_streams_and_status(lab):
    trace = lab.record("--", "sh", "-c", "cat; echo err >&2; exit 42", input="in", status=42)
    assert trace.stdout == "in" and trace.stderr.startswith("err\n")
    assert "weft open" in trace.stderr and "\r" not in trace.stderr
    lab.record("--", "sh", "-c", "kill -SEGV $$", status=139)


def test_the_command_inherits_nothing_from_weft(lab):
    script = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; nice; ulimit -n"
    assert lab.record("--", "sh", "-c", script).stdout == run("sh", "-c", script).stdout


def test_a_terminal_gets_a_status_line_and_stays_the_commands(lab):
    pid, terminal = pty.fork()
    if pid == 0:
        script = "test -t 0 && echo has terminal >/dev/tty; sleep 1"
        os.execve(
            WEFT, [WEFT, "record", "-o", lab.path, "--", "sh", "-c", script], {"TERM": "xterm"}
        )
    screen = b""
    with contextlib.suppress(OSError):
        while data := os.read(terminal, 4096):
            screen += data
    assert os.waitpid(pid, 0)[1] == 0 and b"has terminal" in screen
    assert re.search(rb"recording +[\d.]+ s +[\d,]+ events +[\d.]+ K?i?B +0 lost\r", screen)


def test_dash_writes_the_trace_to_standard_output(lab):
    done = subprocess.run([WEFT, "record", "-o", "-", "--", "echo", "hello"], capture_output=True)
    lab.path.write_bytes(done.stdout)
    assert done.stderr.startswith(b"hello\n")
    assert Trace(lab.path).count("sys_write") == 1


def test_patterns_in_the_path(lab):
    env = os.environ | {"SLURM_PROCID": "3"}
    trace = lab.record("-o", "%h.%p.%r.%t.%%", "--", "sh", "-c", "echo $PPID", env=env)
    [file] = lab.folder.iterdir()
    start = re.escape(f"{socket.gethostname()}.{int(trace.stdout)}.3.")
    assert re.fullmatch(start + r"\d{8}-\d{6}\.%", file.name)


def test_an_existing_file_is_kept_as_old(lab):
    (lab.folder / "weft.pftrace").write_text("earlier")
    assert run(WEFT, "record", "true", cwd=lab.folder).returncode == 0
    assert (lab.folder / "weft.pftrace.old").read_text() == "earlier"
    assert Trace(lab.folder / "weft.pftrace").is_complete()
