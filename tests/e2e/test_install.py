"""`make install`, the package, the static binary, their notices, versions and the build's variables."""

import gzip
import os
import re
import shutil
import sys
from pathlib import Path

import judge
import manual
import pytest
from harness import BUILD, Trace, run, workload

NOTICES = judge.ROOT / "tools/packaging/notices.py"
README = judge.ROOT / "README.md"


def succeed(*command, **options):
    if not shutil.which(command[0]):
        judge.missing(command[0])
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*words, folder=judge.ROOT):
    return succeed("make", "--no-print-directory", "-C", folder, *words)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def assert_records_and_reports(weft, lab):
    succeed(weft, "record", "--", workload("burst"), "getppid", 123, cwd=lab.folder)
    assert Trace(lab.folder / "weft.pftrace").count("sys_getppid") == 123
    assert re.search(
        r"getppid +123\b", succeed(weft, "report", "weft.pftrace", "--top", 99, cwd=lab.folder)
    )


def assert_has_notices(notices, *packages):
    assert "MISSING" not in notices
    for package in packages:
        assert re.search(rf"^{re.escape(package)}, from \S+ \(= \S+\): ", notices, re.M)
        assert Path(f"/usr/share/doc/{package}/copyright").read_text().rstrip() in notices


def owner_of_library(name):
    path = os.path.realpath(succeed("gcc", f"-print-file-name={name}").strip())
    return succeed("dpkg", "-S", path).split(":")[0]


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def broken_links(folder):
    for page in folder.rglob("*.md"):
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.is_file() or (anchor and anchor not in anchors_of(target)):
                yield f"{page.name}: {link}"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    make("deb", f"DEBDIR={folder}")
    version = succeed(BUILD / "weft", "--version").split()[1]
    [package] = folder.glob(f"weft_{version}_*.deb")
    return package


@pytest.fixture
def unpacked(lab, package):
    succeed("dpkg-deb", "-x", package, lab.folder / "root")
    return lab.folder / "root/usr"


def test_install_and_uninstall(lab):
    stage = lab.folder / "a stage"
    places = [f"DESTDIR={stage}", "PREFIX=/opt/tools"]
    make("install", *places)
    prefix = stage / "opt/tools"
    assert {name for name in files_in(prefix) if not name.startswith("share/doc/weft/")} == {
        "bin/weft",
        "include/weft.h",
        "share/man/man1/weft.1",
        "share/bash-completion/completions/weft",
        "share/zsh/site-functions/_weft",
    }
    assert files_in(prefix / "share/doc/weft/docs") == files_in(judge.ROOT / "docs")
    assert_records_and_reports(prefix / "bin/weft", lab)
    source = '#include <weft.h>\nint main(void) { weft_instant("x"); return 0; }'
    succeed(
        "gcc", "-Werror", "-I", prefix / "include", "-xc", "-o", lab.folder / "a", "-", input=source
    )
    (prefix / "bin/other").touch()
    make("uninstall", *places)
    assert files_in(stage) == {"opt/tools/bin/other"}


def test_the_package(lab, package, unpacked):
    succeed("lintian", "--fail-on", "error", package)
    weft = unpacked / "bin/weft"
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", succeed("dpkg-deb", "-f", package, "Depends"))
    provided = {os.path.basename(path) for path in succeed("dpkg", "-L", *depends).split()}
    needed = set(re.findall(r"NEEDED +(\S+)", succeed("objdump", "-p", weft)))
    assert "libbpf.so.1" in needed and needed <= provided
    notices = gzip.decompress((unpacked / "share/doc/weft/notices.gz").read_bytes())
    assert_has_notices(notices.decode(), "libiberty-dev", "libc6-dev", "libbpf-dev")
    built_using = re.findall(r"(\S+) \(=", succeed("dpkg-deb", "-f", package, "Built-Using"))
    assert {"libiberty", "glibc"} <= set(built_using) and "capstone" not in built_using
    assert_records_and_reports(weft, lab)


def test_the_packages_manual_is_whole(unpacked):
    folder = unpacked / "share/doc/weft"
    assert files_in(folder / "docs") == files_in(judge.ROOT / "docs")
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (folder / "README.md").read_text(), re.M)
    assert set(listed) >= {page.name for page in folder.glob("docs/*.md")}
    assert list(broken_links(folder)) == []


def test_the_readmes_answer_from_the_package(lab, unpacked):
    with manual.Machine(lab.folder, unpacked) as machine:
        machine.start_server()
        _, why = map(machine.follow, manual.steps(README, "weft"))
    why.says(
        r"\Acurl took ",
        r"^  curl .* waited for the socket 127\.0\.0\.1:8080",
        r"^  server .* waited for the mutex index_lock",
        r"^  indexer .* running .* in rebuild_index \(server\.c:\d+\)",
    )


def test_the_readmes_commands_from_the_package(lab, unpacked):
    [block] = re.findall(r"```sh\n(.*?)```", manual.section(README, "Using it"), re.S)
    commands = [line.split(" #")[0].strip() for line in block.splitlines()]
    expected = {
        "record -- make": r"recorded .* \d\d processes.*\n(.*\n)*weft: wrote weft\.pftrace",
        "record -p": r"recorded .* 1 process, 2 threads",
        "record -a": r"recorded .* \d+ processes.* 0 syscalls",
        "record --stacks": r"recorded .* [\d,]+ stacks",
        "why": r"sleeping .* in connect_to_cache \(app\.py:\d+\)",
        "report": r"Hottest functions.*\n.*\n  count_primes ",
        "open": r"^https://ui\.perfetto\.dev/.*url=http://127\.0\.0\.1:9001/",
        "record --failed": r'db\.yaml".* = -1 ENOENT',
        "stuck": r"in accept < main \(server\.c:\d+\)",
        "doctor": "weft can record here",
    }
    commands += re.findall(r"`(sudo weft [^`]*)`", prose_of(README))
    with manual.Machine(lab.folder, unpacked) as machine:
        machine.start_server()
        for command, (words, pattern) in zip(commands, expected.items(), strict=True):
            assert f"weft {words}" in command
            text = fetch_as_the_ui(machine, command) if words == "open" else machine.type(command)
            assert re.search(pattern, text), text
    assert "count_primes" in (machine.home / "report.html").read_text()
    assert (machine.home / "weft.pftrace").stat().st_uid == manual.UID


def fetch_as_the_ui(machine, command):
    """`weft open` serves until the trace is fetched from its loopback port. Gives its URL."""
    opened = machine.start(command)
    url = opened.stdout.readline().strip()
    machine.type(f"curl -sf '{url.partition('?url=')[2]}' | cmp - weft.pftrace")
    return url


def test_the_static_binary_stands_alone(lab):
    make("static")
    weft = shutil.copy(BUILD / "weft-static", lab.folder)
    assert not re.search("NEEDED|INTERP", succeed("objdump", "-p", weft))
    assert not re.search(r" (getpwnam|getpwuid|getgrouplist)$", succeed("nm", weft), re.M)
    assert_records_and_reports(weft, lab)
    as_nobody = succeed(weft, "record", "--user", "nobody", "--", "id", cwd=lab.folder)
    assert as_nobody == succeed("id", "nobody")
    assert run(weft, "record", "--user", "-x", "--", "id", cwd=lab.folder).returncode == 125


def test_the_static_binary_has_the_notices_of_its_libraries():
    make("static")
    notices = (BUILD / "weft-static.notices").read_text()
    names = "c gcc iberty bpf elf dw unistring capstone yajl_s protobuf-c zstd z lzma bz2"
    owners = [owner_of_library(f"lib{name}.a") for name in names.split()]
    assert_has_notices(notices, *owners, "protobuf-c-compiler")
    assert re.search(r"^\S+, from .*: bpftool$", notices, re.M)
    for licence in ("LGPL-2.1", "LGPL-3", "GPL-2", "GPL-3"):
        assert Path("/usr/share/common-licenses", licence).read_text().rstrip() in notices


def notices_of_program(folder, source, *libraries):
    """Runs the generator on a small program, and gives the finished process."""
    (folder / "own").mkdir()
    (folder / "own/a.c").write_text(source)
    succeed("gcc", "-MD", "-MP", "-c", "a.c", cwd=folder / "own")
    succeed("gcc", "-static", "-Wl,-Map=a.map", "a.o", *libraries, cwd=folder / "own")
    done = run(sys.executable, NOTICES, "--own", ".", "a.map", "a.d", cwd=folder / "own")
    assert done.returncode == 0, done.stderr
    return done


def test_notices_follow_what_is_really_used(tmp_path):
    source = """#include <zstd.h>
        const char *zlibVersion(void);
        int main(void) { return *zlibVersion(); }"""
    done = notices_of_program(tmp_path, source, "-lz", "-lcapstone")
    assert_has_notices(done.stdout, "zlib1g-dev", "libzstd-dev", "libc6-dev")
    assert re.search(r"^zlib1g-dev, .*: libz.a$", done.stdout, re.M)
    assert re.search(r"^libzstd-dev, .*: headers$", done.stdout, re.M)
    assert "capstone" not in done.stdout and not done.stderr


def test_a_library_of_no_package_is_reported(tmp_path):
    succeed("gcc", "-xc", "-c", "-o", "f.o", "-", input="int f(void) { return 0; }", cwd=tmp_path)
    succeed("ar", "rcs", "libstray.a", "f.o", cwd=tmp_path)
    stray = tmp_path / "libstray.a"
    done = notices_of_program(tmp_path, "int f(void); int main(void) { return f(); }", stray)
    assert f"{stray} comes from no Debian package" in done.stderr
    assert re.search(rf"^MISSING.*\n=+\n\n{re.escape(str(stray))}\n\n", done.stdout, re.M)


def test_notices_of_unpacked_arm64_libraries(tmp_path):
    """This package's copyright file is a link into another package."""
    unpacked = run(judge.ROOT / "tools/debian-unpack", "bookworm", "arm64", "libbz2-dev")
    if "knows no Debian mirror" in unpacked.stderr:
        judge.missing("a Debian mirror")
    assert unpacked.returncode == 0, unpacked.stderr
    root = Path(unpacked.stdout.strip())
    (tmp_path / "a.map").write_text(f"{root}/usr/lib/aarch64-linux-gnu/libbz2.a(bzlib.o)\n")
    notices = succeed(sys.executable, NOTICES, "--unpacked", root, tmp_path / "a.map")
    assert re.search(r"^libbz2-dev, from bzip2 .*: libbz2.a$", notices, re.M)
    assert "Julian R Seward" in notices and "MISSING" not in notices


def add_greeting(archive, symbol):
    """Makes the archive's member that defines `symbol` print the archive's name at start-up."""
    folder = archive.parent
    [member] = re.findall(rf":(\S+\.o):\S+ T {symbol}$", succeed("nm", "-A", archive), re.M)
    source = f"""#include <stdio.h>
        __attribute__((constructor)) static void greet(void) {{ puts("{archive.name}"); }}"""
    succeed("gcc", "-fPIE", "-xc", "-c", "-o", "greeting.o", "-", input=source, cwd=folder)
    succeed("ar", "x", archive, member, cwd=folder)
    succeed("ld", "-r", "-o", "joined.o", member, "greeting.o", cwd=folder)
    (folder / "joined.o").replace(folder / member)
    succeed("ar", "rs", archive, member, cwd=folder)


def test_the_manuals_recipe_relinks_with_changed_libraries(lab):
    make("relink-kit")
    shutil.copy(BUILD / "weft-relink.tar.gz", lab.folder)
    changed = lab.folder / "changed"
    changed.mkdir()
    symbols = {"libunistring.a": "u8_check", "libiberty.a": "cplus_demangle_v3"}
    for name, symbol in symbols.items():
        shutil.copy(succeed("gcc", f"-print-file-name={name}").strip(), changed)
        add_greeting(changed / name, symbol)
    manual = (judge.ROOT / "docs/building.md").read_text()
    [recipe] = re.findall(r"```sh\n(tar -xzf weft-relink.*?)```", manual, re.S)
    succeed("sh", "-ec", recipe, cwd=lab.folder)
    for program in ("weft-static", "weft"):
        weft = lab.folder / "weft-relink" / program
        *greetings, version = succeed(weft, "--version").splitlines()
        assert set(greetings) == set(symbols) and version.startswith("weft ")
        assert_records_and_reports(weft, lab)


@pytest.mark.parametrize("is_release", [False, True])
def test_a_clone_and_its_archive_have_one_version(tmp_path, is_release):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    (origin / "tools").mkdir(parents=True)
    for name in ("tools/version", ".gitattributes"):
        shutil.copy(judge.ROOT / name, origin / name)
    # This tree may itself have come from an archive, in which the placeholder is filled.
    script = origin / "tools/version"
    script.write_text(
        re.sub(r"(?m)^commit='\d.*'$", "commit='$Format:%cs %H %D$'", script.read_text())
    )
    release = succeed(script).strip()
    assert re.fullmatch(r"\d+\.\d+\.\d+", release)

    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@weft.invalid"]
    succeed(*git, "init")
    succeed(*git, "add", ".")
    succeed(*git, "commit", "-m", "x", env=os.environ | {"GIT_COMMITTER_DATE": "2030-04-05T12:00Z"})
    succeed(*git, "tag", f"v{release}" if is_release else f"v{release}1")
    succeed(*git, "clone", origin, clone)
    succeed(*git, "archive", "--prefix=archive/", "-o", tmp_path / "weft.tar", "HEAD")
    succeed("tar", "-xf", tmp_path / "weft.tar", "-C", tmp_path)
    commit = succeed(*git, "rev-parse", "HEAD")[:7]
    expected = release if is_release else f"{release}+git20300405.{commit}"
    for folder in (clone, tmp_path / "archive"):
        assert succeed(folder / "tools/version") == f"{expected}\n"


def test_the_binary_has_the_trees_version():
    make()
    assert succeed(BUILD / "weft", "--version") == f"weft {succeed(judge.ROOT / 'tools/version')}"


def test_the_compiler_and_its_flags_are_honoured(tmp_path):
    variables = {"CC": "clang", "CPPFLAGS": "-DP", "CFLAGS": "-DC", "LDFLAGS": "-Wl,-z,now"}
    words = ["make", "-C", judge.ROOT, "-n", "V=1", f"BUILD={tmp_path}", "all", "static"]
    commands = succeed(*words, env=os.environ | variables).splitlines()
    compiles = [line for line in commands if " -c " in line and "-target bpf" not in line]
    links = [line for line in commands if re.search(r" -o \S+/weft(-static)? ", line)]
    assert len(compiles) > len(list(judge.ROOT.glob("user/**/*.c"))) and len(links) == 2
    assert all(line.startswith("clang ") and " -DP -DC " in line for line in compiles)
    assert all(line.startswith("clang -DC -Wl,-z,now ") for line in links)
