"""The help, the man page and both completions offer the options that weft takes."""

import os
import pty
import re
import select
import shutil
import subprocess

import judge
import pytest
from harness import BUILD, run

WEFT = BUILD / "weft"
TIMEOUT = 60

BASH = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _weft; printf '%s\\n' "${COMPREPLY[@]}" """
# Every match that the real completion system adds is also written to a file.
ZSHRC = """fpath=($ZDOTDIR $fpath); autoload -U compinit; compinit -u -D; unsetopt autolist
compadd() {
    local -a found
    if [[ ${@[1,(i)(-|--)]} != *-[OAD]\\ * ]]; then
        builtin compadd -O found "$@"
        print -rl -- $found >>$ZDOTDIR/matches
    fi
    builtin compadd "$@"
}
complete-and-leave() { zle complete-word; exit; }
zle -N complete-and-leave; bindkey '^I' complete-and-leave; PS1=READY
"""


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    done = run("make", "-C", judge.ROOT, "install", f"PREFIX={prefix}")
    assert done.returncode == 0, done.stderr
    return prefix / "share"


@pytest.fixture(scope="module")
def options():
    """Each subcommand's options, as its help lists them."""
    names = re.findall(r"^  (\w+) ", run(WEFT, "--help").stdout, re.M)
    assert {"record", "report", "doctor"} <= set(names)
    listed = {}
    for name in names:
        section = run(WEFT, name, "--help").stdout.split("\nOptions:\n")[1].split("\nExamples:")[0]
        rows = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", section, re.M)
        listed[name] = {spelling for row in rows for spelling in row if spelling}
    return listed


def bash_offers(share, line):
    words = re.split(" |(=)", f"weft {line}")
    words = [word for word in words if word is not None]
    if line.endswith("="):
        words.pop()
    done = run("bash", "-c", BASH, share / "bash-completion/completions/weft", *words, cwd=share)
    assert done.stderr == ""
    return set(done.stdout.split())


def zsh_offers(share, line):
    if not shutil.which("zsh"):
        judge.missing("zsh")
    home = share / "zsh/site-functions"
    (home / ".zshrc").write_text(ZSHRC)
    (home / "matches").write_text("")
    terminal, inner = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
    env = {"ZDOTDIR": home, "PATH": os.environ["PATH"], "TERM": "dumb"}
    shell = subprocess.Popen(["zsh", "-di"], env=env, cwd=share, start_new_session=True, **streams)
    try:
        shown = b""
        while b"READY" not in shown:
            assert select.select([terminal], [], [], TIMEOUT)[0], shown
            shown += os.read(terminal, 4096)
        os.write(terminal, f"weft {line}\t".encode())
        shell.wait(TIMEOUT)
    finally:
        shell.kill()
        os.close(terminal)
        os.close(inner)
    return set((home / "matches").read_text().split())


def test_each_subcommand_has_examples_that_use_its_own_options(options):
    for name, spellings in options.items():
        examples = run(WEFT, name, "--help").stdout.split("\nExamples:\n")[1]
        calls = re.findall(rf"weft {name}\b(.*?)(?: -- |[;|)]|$)", examples, re.M)
        assert calls, name
        assert set(re.findall(r" (--?[a-zA-Z][\w-]*)", " ".join(calls))) <= spellings


def test_the_man_page(share, options):
    if not shutil.which("man"):
        judge.missing("man")
    env = os.environ | {"MANWIDTH": "100", "LC_ALL": "C"}
    done = run("man", "--warnings", "-l", share / "man/man1/weft.1", env=env)
    assert done.returncode == 0 and done.stderr == ""
    parts = re.split(r"^   weft (\w+)$", done.stdout, flags=re.M)[1:]
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(sections) == list(options)
    for name, text in sections.items():
        rows = re.findall(r"^ {7}(?:(-\w), )?(--[\w-]+)", text.split("Examples:")[0], re.M)
        assert {spelling for row in rows for spelling in row if spelling} >= options[name]
        help_words = run(WEFT, name, "--help").stdout.split()
        assert set(help_words) - set(text.split()) == {"Usage:", "Options:"}
    files = re.findall(r"^ +share/(doc/\S+)$", done.stdout, re.M)
    assert "doc/weft/docs/recipes.md" in files and all((share / name).is_file() for name in files)


@pytest.mark.parametrize("offers", [bash_offers, zsh_offers])
def test_completion(share, options, offers):
    assert offers(share, "") - {"--help", "--version"} == set(options)
    for name, spellings in options.items():
        assert offers(share, f"{name} -") == spellings
    assert offers(share, "record --sched ") == {"all", "none"}
    assert offers(share, "record --stacks=") == {"dwarf", "fp"}
    assert offers(share, "record --events ") == {"disk", "irq", "reclaim", "tcp"}
    assert offers(share, "convert --compress ") == {"zstd", "deflate", "none"}
    assert offers(share, "merge --clock ") == {"boottime", "monotonic", "realtime", "start"}
    assert offers(share, "record --user roo") == {"root"}
    assert offers(share, "record -d ") == set()
    assert "uname" in offers(share, "record -- unam")
    assert offers(share, "mark in") == {"instant", "input-ready"}
    assert offers(share, "report ma") == offers(share, "record -o ma") == {"man"}


def test_the_bash_completion_passes_shellcheck(share):
    if not shutil.which("shellcheck"):
        judge.missing("shellcheck")
    done = run("shellcheck", "-s", "bash", share / "bash-completion/completions/weft")
    assert done.returncode == 0, done.stdout
