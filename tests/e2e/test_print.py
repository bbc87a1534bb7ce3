"""`weft print`, `record --print`, and the report's files and peers."""

import functools
import http.server
import os
import platform
import re
import signal
import sys
import threading

import judge
import pytest
from harness import (
    WEFT,
    arg,
    by_name,
    freeze,
    go,
    run,
    thread_states,
    wait_until,
    weft,
    workload,
)
from skips import skippable
from strace_judge import judge_run, printed

LINE = re.compile(r"(\d+\.\d{6}) (.+?) (\d+)  (\w+\(.*\) = .*) <[\d.]+ [num]?s>(.*)")
DECODED = workload("decoded")


def calls_in(text):
    """Each call with its result and its notes, without the times."""
    return [found[4] + found[5] for found in map(LINE.fullmatch, text.splitlines()) if found]


def calls_of(trace, *options):
    text = weft("print", trace.path, *options).stdout
    assert len(calls_in(text)) == text.count("\n")
    return calls_in(text)


def assert_has(calls, *patterns):
    """In a pattern, * stands for any text."""
    for pattern in patterns:
        regex = re.escape(pattern).replace(r"\*", ".*")
        assert any(re.fullmatch(regex, call) for call in calls), (pattern, calls[-30:])


def test_tar_agrees_with_strace(lab):
    script = """mkdir -p in/sub out; echo x >in/sub/a; ln -s sub/a in/soft; ln in/sub/a in/hard
        tar czf all.tgz in && tar xf all.tgz -C out"""
    checked = judge_run(lab, "sh", "-c", script)
    assert min(checked[kind] for kind in ("path", "flags", "descriptor", "errno")) > 10


def test_git_agrees_with_strace(lab):
    script = """export HOME=$PWD; git init -q repo; cd repo; echo x >a; git add a
        git -c user.name=a -c user.email=a@b commit -qm a"""
    checked = judge_run(lab, "sh", "-c", script)
    assert min(checked[kind] for kind in ("path", "flags", "descriptor", "errno")) > 50


def test_python_agrees_with_strace(lab):
    script = """import os, socket, threading
server = socket.create_server(("127.0.0.1", 0))
thread = threading.Thread(target=lambda: server.accept()[0].send(b"x"))
thread.start()
socket.create_connection(server.getsockname()).recv(1)
thread.join()
open("a", "w").close(); os.replace("a", "b"); os.path.exists("a")"""
    checked = judge_run(lab, "/usr/bin/python3", "-c", script)
    assert checked["address"] >= 4 and min(checked["path"], checked["flags"]) > 50


def test_curl_agrees_with_strace(lab):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lab.folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        checked = judge_run(lab, "curl", "-qsf", "--noproxy", "*", "-o", "page", url)
    assert checked["address"] >= 2 and checked["errno"] and checked["flags"] > 50


def test_bytes_that_are_peeked_at_count_once(lab):
    script = """
import socket
near, far = socket.socketpair()
far.send(b"abc"), near.recv(9, socket.MSG_PEEK), near.recvmsg(9, 0, socket.MSG_PEEK), near.recv(9)
"""
    peers = lab.record("--", sys.executable, "-c", script).report()["peers"]
    assert [(row["reads"], row["read_bytes"]) for row in peers if row["reads"]] == [(3, 3)]


def test_each_kind_of_argument_agrees_with_strace(lab):
    assert judge_run(lab, DECODED)["address"] >= 15


@pytest.mark.parametrize("options", [[], ["--min-duration", "1ns"]])
def test_the_lines_and_the_tables(lab, options):
    trace = lab.record("--compress", "none", *options, "--", DECODED)
    here, peer = lab.folder, f"127.0.0.1:{trace.stdout.split()[1]}"
    assert_has(
        calls_of(trace),
        f'openat(3<{here}>, "first", O_RDWR|O_CREAT|O_EXCL|O_SYNC, 0640) = 4<{here}/first>',
        f'renameat2(3<{here}>, "first", AT_FDCWD, "second", RENAME_NOREPLACE) = 0',
        f"flock(4<{here}/second>, LOCK_EX|LOCK_NB) = 0",
        'openat2(*, "soft", {flags=O_RDONLY|O_NOFOLLOW, resolve=RESOLVE_BENEATH}, 24) = -1 ELOOP',
        f"connect(*<TCP>, {peer}) = -1 ECONNREFUSED",
        f"sendto(*<TCP:{peer}>, ..., 11, MSG_NOSIGNAL, NULL) = 11",
        'connect(*<UNIX>, "@weft-test-*") = 0',
        "accept4(*, 127.0.0.1:*, SOCK_NONBLOCK) = *<TCP:127.0.0.1:*>",
        "pipe2([*<pipe:[*]>, *<pipe:[*]>], O_NONBLOCK|O_CLOEXEC) = 0",
        "futex(0x*, FUTEX_WAIT_PRIVATE, 0, {tv_sec=0, tv_nsec=20000000}) = -1 ETIMEDOUT",
        "wait4(*, [exited 3], WSTOPPED, NULL) = *",
    )
    assert b"SECRET" not in trace.path.read_bytes()

    report = trace.report()
    assert any("--min-duration" in warning for warning in report["warnings"]) == bool(options)
    keys = ("reads", "read_bytes", "writes", "written_bytes")
    files, peers = by_name(report["files"]), by_name(report["peers"])
    assert [files[f"{here}/first"][key] for key in keys] == [2, 21, 2, 16]
    assert [files[f"{here}/copy"][key] for key in keys] == [0, 0, 1, 7]
    assert [peers[peer][key] for key in keys] == [1, 3, 1, 11]
    assert re.search(rf"\n  {peer} +1 +3 B +1 +11 B ", weft("report", trace.path).stdout)
    with skippable():
        sql = f"select {arg('file')}, {arg('size')} from slice where name = 'sys_pwrite64'"
        assert trace.rows(sql) == [(f"{here}/first", 5)]


def test_no_cmdline_withholds_paths_and_addresses(lab):
    trace = lab.record("--no-cmdline", "--compress", "none", "--", DECODED)
    done = weft("print", trace.path)
    assert not re.search(rb"second|listener|weft-test|127\.0\.0\.1", trace.path.read_bytes())
    assert "no paths or addresses" in done.stderr
    assert_has(
        calls_in(done.stdout),
        "renameat2(3<file:[*]>, 0x*, AT_FDCWD, 0x*, RENAME_NOREPLACE) = 0",
        "connect(*<TCP>, 0x*) = -1 ECONNREFUSED",
    )


def test_odd_calls(lab):
    calls = calls_of(lab.record("--", DECODED, "odd"))
    assert_has(
        calls,
        r'openat(AT_FDCWD, "a\x1b[2J\n\"\\>\xff\xe2\x80\xaeé", O_WRONLY|O_CREAT, 0600) = 3<*>',
        rf'close(3<{lab.folder}/a\x1b[2J\n"\\\x3e\xff\xe2\x80\xaeé>) = 0',
        'renameat*(AT_FDCWD, "/no/old", AT_FDCWD, "/no/new"*) = -1 ENOENT',
        "chdir(0x8) = -1 EFAULT",
        "exit_group(0) = ? (unfinished: thread exited)",
        "9999(1, 2, 3, 4, 5, 0xffffffffffffffff) = -1 ENOSYS",
        "recvfrom(*, ..., 4, 0, ...) = 4",
    )
    if platform.machine() == "x86_64":
        assert "pread64(77, ..., 9, 4294967301) = -1 EBADF (i386)" in calls


def test_calls_that_seccomp_refuses(lab):
    assert_has(
        calls_of(lab.record("--", workload("filtered")), "--failed"),
        'mkdirat(AT_FDCWD, "/refused", 000) = -1 EACCES (skipped by seccomp)',
        "fchmod(?, ?) = -1 ENOENT (skipped by seccomp)",
    )


@pytest.mark.parametrize("options", [[], ["--min-duration", "10ms"]])
def test_calls_that_began_before_tracing(lab, options):
    os.mkfifo(lab.folder / "fifo")
    stuck = lab.spawn_ready(workload("stuck"), "fifo")
    wait_until(lambda: thread_states(stuck.pid) == ["S"] * 5, "the threads to block")
    done = run(WEFT, "record", "--print", "-p", stuck.pid, "-d", "50ms", *options, cwd=lab.folder)
    notes = "= ? (began before tracing) (unfinished: the trace ended)"
    assert_has(
        calls_in(done.stderr),
        f"read(77<pipe:[*]>, ..., 123) {notes}",
        f'openat(AT_FDCWD, "fifo", O_RDONLY) {notes}',
        f"futex(0x*, FUTEX_WAIT*) {notes}",
    )
    assert done.returncode == 0 and [path.name for path in lab.folder.iterdir()] == ["fifo"]


def test_a_hang_is_printed_while_it_lasts(lab):
    os.mkfifo(lab.folder / "fifo")
    options = ["--print", "--min-duration", "200ms"]
    recorder = lab.spawn(WEFT, "record", *options, "--", "cat", "fifo")
    opening = 'openat(AT_FDCWD, "fifo", O_RDONLY) = '
    assert calls_in(recorder.stderr.readline()) == [opening + "? (unfinished: still in the call)"]
    (lab.folder / "fifo").write_text("")
    assert opening + f"3<{lab.folder}/fifo>" in calls_in(recorder.communicate()[1])


def test_filters_cuts_and_merges(lab):
    script = f"cat a; {WEFT} mark begin load; cat b; sleep 0.1; {WEFT} mark end load; cat c; true"
    # cat writes a complaint in pieces, and a line of weft's could land between them.
    trace = lab.record("--failed", "--", "sh", "-c", f"exec 2>/dev/null; {script}")
    assert calls_in(trace.stderr) == calls_of(trace, "--failed")

    def missing(*options, of=trace):
        calls = printed(of, "--failed", "--syscalls", "%file", *options)
        return {call["path"]: call for call in calls if len(call["path"]) == 1}

    everything = missing()
    [nap] = printed(trace, "--min-duration", "90ms", "--syscalls", "clock_nanosleep")
    middle = f"{nap['start_ns'] + 50_000_000 - trace.report()['start_ns']}ns"
    assert [*everything] == ["a", "b", "c"] and [*missing("--phase", "lo*")] == ["b"]
    assert [*missing("--pid", everything["a"]["pid"])] == ["a"]
    assert [*missing("--tid", everything["c"]["tid"])] == [*missing("--from", middle)] == ["c"]
    assert [*missing("--to", middle)] == ["a", "b"]

    piece = lab.convert(trace.path, "--from", middle)
    assert missing(of=piece) == {"c": everything["c"]}
    assert_has(calls_of(piece), "clock_nanosleep(*=100000000}, *) = 0 (began before this piece)")
    merged = lab.merge(trace.path, judge.ROOT / "tests/fixtures/format-1.pftrace")
    assert missing("--tid", everything["a"]["tid"], of=merged)["a"]["args"][1] == '"a"'

    for option, value, status, cause in (
        ("--phase", "other", 1, "no phase named 'other'"),
        ("--tid", 4194303, 1, "no such thread"),
        ("--tid", "x", 2, "not a thread id"),
        ("--syscalls", "opne", 2, "no syscall 'opne'"),
    ):
        assert cause in weft("print", trace.path, option, value, status=status).stderr


def test_options_that_leave_nothing_to_print_or_need_a_file(lab):
    for options, cause in ((["--syscalls", "none"], "nothing"), (["--flight", "1s"], "no file")):
        done = run(WEFT, "record", "--print", *options, "--", "true", cwd=lab.folder)
        assert done.returncode == 125 and cause in done.stderr


def test_an_older_format_says_what_it_lacks():
    done = weft("print", judge.ROOT / "tests/fixtures/format-1.pftrace")
    assert "format 1" in done.stderr and "? stands for" in done.stderr
    assert_has(calls_in(done.stdout), "openat(AT_FDCWD, *, ?) = 3")


def test_printed_and_lost_calls_add_up(lab):
    target = lab.spawn_ready(workload("burst"), "getppid", 20000, "wait")
    recorder = lab.start("-p", target.pid, "--buffer-size", "4K", "--syscalls", "getppid")
    freeze(recorder)
    go(target)
    recorder.send_signal(signal.SIGCONT)
    trace = lab.finish(recorder, signal.SIGINT)
    rows = printed(trace)
    lost = sum(row["syscalls"] for row in rows if row["type"] == "lost")
    assert lost and lost + sum(row["type"] == "syscall" for row in rows) == 20000
    done = weft("print", trace.path, "--failed")
    assert "--- lost " in done.stdout and f"lost {lost:,} syscalls" in done.stderr


def test_many_files_are_folded_and_the_heaviest_stay(lab):
    files = lab.record("--", DECODED, "files", 6000).report()["files"]
    heavy, others = by_name(files)[f"{lab.folder}/heavy"], by_name(files)["(others)"]
    assert (heavy["writes"], heavy["written_bytes"]) == (6000, 12000)
    assert sum(row["writes"] for row in files) == 12000 and len(files) <= 4097
    assert others["folded_rows"] >= others["writes"] > 1900
    assert files == sorted(files, key=lambda row: -row["total_ns"])
