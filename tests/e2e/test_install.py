"""`make install`, the package, the static binary, versions and the build's variables."""

import os
import re
import shutil

import judge
import pytest
from harness import BUILD, Trace, run, workload

GETPPIDS = "select count(*) from slice where name = 'sys_getppid'"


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
    assert Trace(lab.folder / "weft.pftrace").value(GETPPIDS) == 123
    assert re.search(
        r"getppid +123\b", succeed(weft, "report", "weft.pftrace", "--top", 99, cwd=lab.folder)
    )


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


def test_the_package(lab):
    make("deb", f"DEBDIR={lab.folder}")
    version = succeed(BUILD / "weft", "--version").split()[1]
    [package] = lab.folder.glob(f"weft_{version}_*.deb")
    succeed("lintian", "--fail-on", "error", package)
    succeed("dpkg-deb", "-x", package, lab.folder / "root")
    weft = lab.folder / "root/usr/bin/weft"
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", succeed("dpkg-deb", "-f", package, "Depends"))
    provided = {os.path.basename(path) for path in succeed("dpkg", "-L", *depends).split()}
    needed = set(re.findall(r"NEEDED +(\S+)", succeed("objdump", "-p", weft)))
    assert "libbpf.so.1" in needed and needed <= provided
    assert_records_and_reports(weft, lab)


def test_the_static_binary_stands_alone(lab):
    make("static")
    weft = shutil.copy(BUILD / "weft-static", lab.folder)
    assert not re.search("NEEDED|INTERP", succeed("objdump", "-p", weft))
    assert not re.search(r" (getpwnam|getpwuid|getgrouplist)$", succeed("nm", weft), re.M)
    assert_records_and_reports(weft, lab)
    as_nobody = succeed(weft, "record", "--user", "nobody", "--", "id", cwd=lab.folder)
    assert as_nobody == succeed("id", "nobody")
    assert run(weft, "record", "--user", "-x", "--", "id", cwd=lab.folder).returncode == 125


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
