"""weft reads the files that the target has: in a container, replaced, or with no main thread."""

import shutil
import signal

import pytest
from harness import WEFT, run, thread_states, wait_until, without_hidden_switches
from skips import skippable

WORK = "select count(*) from slice where name = 'work'"
FRAMES = "select distinct name from stack_profile_frame"


def in_container(lab, setup, command):
    """The container has its own `inside`, where the host has a decoy."""
    (lab.folder / "inside").mkdir(exist_ok=True)
    script = f"mount -t tmpfs none inside; {setup}; exec {command}"
    return lab.spawn_ready("unshare", "-m", "sh", "-ec", script)


@pytest.fixture
def linked(lab):
    """A container whose program is reached through an absolute link."""
    program, inside = lab.build("calls.c"), lab.folder / "inside"
    setup = f"cp {program} inside/app-1; ln -s {inside}/app-1 inside/app"
    target = in_container(lab, setup, "inside/app wait")
    shutil.copy(program, inside / "app-1")
    (inside / "app").symlink_to(inside / "app-1")
    return target


@pytest.mark.parametrize("prefix", ["", "/proc/{pid}/root"])
def test_a_link_resolves_inside_the_container(lab, linked, prefix):
    path = f"{prefix.format(pid=linked.pid)}{lab.folder}/inside/app"
    weft = lab.start("-p", linked.pid, "-f", f"{path}:work")
    linked.communicate()
    trace = lab.finish(weft)
    assert trace.count("work") == 600
    assert "warning" not in without_hidden_switches(trace.stderr)


def test_a_library_that_is_not_loaded_yet_is_the_containers(lab):
    library = lab.build("calls.c", "-shared", "-fPIC", name="plugin")
    inside = lab.folder / "inside"
    program = lab.build("awkward.c", f"-Wl,-rpath,{inside}")
    setup = f"cp {library} inside/real; ln -s {inside}/real inside/libplugin.so"
    target = in_container(lab, setup, f"{program} busy")
    shutil.copy("/bin/true", inside / "real")
    trace = lab.record("-p", target.pid, "-f", "libplugin:work", "-d", "10ms")
    assert "warning: libplugin" not in trace.stderr


def test_a_file_that_the_container_lacks_is_warned_of(lab, linked):
    shutil.copy(lab.folder / "calls", lab.folder / "inside/other")
    trace = lab.record("-p", linked.pid, "-f", f"{lab.folder}/inside/other:work", "-d", "10ms")
    assert "inside/other was not found among the target's files" in trace.stderr


def test_a_debug_file_is_found_through_the_containers_link(lab):
    program, inside = lab.build("awkward.c"), lab.folder / "inside"
    run("objcopy", "--only-keep-debug", program, lab.folder / "app.debug", check=True)
    run("objcopy", "-S", "--add-gnu-debuglink=app.debug", program, cwd=lab.folder, check=True)
    setup = (
        f"mv {program} inside/app; mv app.debug inside/real; ln -s {inside}/real inside/app.debug"
    )
    target = in_container(lab, setup, "inside/app busy")
    assert run(WEFT, "probes", "-p", target.pid, "work").stdout.endswith(" work\n")
    trace = lab.record("-p", target.pid, "--stacks", "-d", "300ms")
    assert "work" in trace.frames()
    with skippable():
        assert ("work",) in trace.rows(FRAMES)


def test_containers_with_different_files_at_one_path_and_inode(lab):
    targets = []
    for name in ("first", "second"):
        program = lab.build("awkward.c", f"-Dwork={name}", name=name)
        targets.append(in_container(lab, f"cp {program} inside/app", "inside/app busy"))
    pids = ",".join(str(target.pid) for target in targets)
    trace = lab.record("-p", pids, "--stacks", "-d", "300ms")
    assert {"first", "second"} <= trace.frames()
    with skippable():
        frames = trace.rows(FRAMES)
        assert ("first",) in frames and ("second",) in frames


@pytest.mark.parametrize(
    ("named", "replace"),
    [("calls", "mv new calls"), ("calls", "cat new >calls"), ("link", "ln -sf new link")],
)
def test_a_replaced_binary_is_warned_of_and_counted(lab, named, replace):
    shutil.copy(lab.build("calls.c"), lab.folder / "new")
    (lab.folder / "link").symlink_to("calls")
    path = lab.folder / named
    trace = lab.record("-f", f"{path}:work", "--", "sh", "-c", f"{path} once; {replace}")
    assert trace.stderr.count(f"{path} was replaced") == 1 and trace.count("work") == 600
    assert trace.report()["left_out"]["replaced_files"] == 1


def test_stacks_are_not_named_from_a_later_file(lab):
    program = lab.build("profile.c")
    later = lab.build("profile.c", "-Dspin=wrong", name="later")
    script = f"read x; {program} 100 0; cat {later} >{program}; echo ready; read x; true"
    weft = lab.start("--stacks", "--", "sh", "-c", script)
    # Stopped, weft learns of the mapping only when the file has changed.
    weft.send_signal(signal.SIGSTOP)
    weft.stdin.write("\n")
    weft.stdin.flush()
    assert weft.stdout.readline() == "ready\n"
    trace = lab.finish(weft, signal.SIGCONT)
    assert "[profile]" in trace.frames() and "wrong" not in trace.frames()
    with skippable():
        frames = trace.rows(FRAMES)
        assert ("[profile]",) in frames and ("wrong",) not in frames


@pytest.mark.parametrize("options", [[], ["--no-inherit"]])
def test_attaching_after_the_main_thread_has_exited(lab, options):
    program = lab.build("awkward.c")
    target = lab.spawn_ready(program, "headless")
    wait_until(lambda: thread_states(target.pid)[0] == "Z", "the main thread to exit")
    trace = lab.record("-p", target.pid, "-d", "400ms", "--stacks", "-f", "work", *options)
    assert "keep_working" in trace.frames() and trace.begins("work")
    with skippable():
        frames, [(calls,)], [(command,)], [(resident,)] = trace.ask(
            FRAMES,
            WORK,
            f"select cmdline from process where pid = {target.pid}",
            """select max(value) from (
                select value from counter join track on track_id = track.id where name glob '*RSS*'
                union select real_value from args where key = 'debug.RSS')""",
        )
        assert ("keep_working",) in frames and calls > 0
        assert command == f"{program} headless" and resident >= 64 << 20
    assert run(WEFT, "probes", "-p", target.pid, "work").stdout.endswith(" work\n")


def test_a_short_name_is_looked_for_in_the_current_folder(lab):
    library = lab.build("calls.c", "-shared", "-fPIC", name="libshim.so.2")
    for name in ("shim", "libshim"):
        assert run(WEFT, "probes", name, "work", cwd=lab.folder).stdout.startswith(f"{library}:")
