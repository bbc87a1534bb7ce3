"""`man_page.py WEFT` prints weft(1): weft.1.in, with what WEFT's help says filled in."""

import re
import sys
from pathlib import Path
from string import Template

from help_text import Option, Subcommand, ask, read_subcommands


def escaped(text: str) -> str:
    for plain, roff in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
        text = text.replace(plain, roff)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def verbatim(lines: list[str]) -> list[str]:
    return [".PP", ".RS 2", ".EX", *map(escaped, lines), ".EE", ".RE"]


def option_lines(option: Option) -> list[str]:
    names = ", ".join(rf"\fB{escaped(spelling)}\fR" for spelling in option.spellings)
    value = rf"\fI{escaped(option.value)}\fR" if option.value else ""
    return [".TP", names + " " * option.needs_value + value, escaped(option.help)]


def section(subcommand: Subcommand) -> list[str]:
    lines = [f".SS weft {escaped(subcommand.name)}", escaped(subcommand.summary) + "."]
    lines += verbatim(subcommand.usage)
    for paragraph in filter(None, subcommand.notes.split("\n\n")):
        lines += [".PP", escaped(paragraph)]
    for option in subcommand.options:
        lines += option_lines(option)
    return [*lines, ".PP", "Examples:", *verbatim(subcommand.examples)]


def main(weft: str) -> None:
    template = Template(Path(__file__).with_name("weft.1.in").read_text())
    lines = [line for subcommand in read_subcommands(weft) for line in section(subcommand)]
    version = ask(weft, "--version").strip()
    sys.stdout.write(template.substitute(version=version, subcommands="\n".join(lines)))


if __name__ == "__main__":
    main(*sys.argv[1:])
