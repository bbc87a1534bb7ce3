"""Reads weft's subcommands and options from its --help, which is their one description."""

import re
import subprocess
from dataclasses import dataclass

OPTION = re.compile(r"  (?:-(\w), |    )--([\w-]+)(\[=\S+\]| (?! )\S+)? +(\S.*)")
HELP_COLUMN = 32
# The values whose choices are in the option's description, as in "zstd[:LEVEL], deflate or none".
DESCRIBED_VALUES = ("LIST", "CODEC", "CLOCK")
DESCRIBED_CHOICES = re.compile(r"\w+(?:\[\S+\])?(?:, \w+)+,? (?:and|or) \w+")


@dataclass
class Option:
    letter: str | None
    name: str
    value: str  # as the help spells it, such as "PATH" or "[=dwarf|fp]"
    help: str

    @property
    def spellings(self) -> list[str]:
        return ([f"-{self.letter}"] if self.letter else []) + [f"--{self.name}"]

    @property
    def needs_value(self) -> bool:
        return bool(self.value) and not self.value.startswith("[=")

    @property
    def choices(self) -> list[str]:
        """Literal values are in lower case, and placeholders in capitals."""
        if self.value in DESCRIBED_VALUES and (listed := DESCRIBED_CHOICES.search(self.help)):
            return re.findall(r"\b(?!and\b|or\b)[a-z]+", listed[0])
        words = self.value.removeprefix("[=").removesuffix("]").split("|")
        return [word for word in words if re.fullmatch(r"[a-z][a-z0-9-]*", word)]

    @property
    def kind(self) -> str:
        """What to offer as the value: choice, file, pid, user or nothing."""
        if self.choices:
            return "choice"
        for kind, pattern in (("file", "PATH|FILE|FOLDER|OUTPUT|INPUT|TRACE"), ("pid", "PID")):
            if re.match(pattern, self.value):
                return kind
        return "user" if self.name == "user" else "nothing"


@dataclass
class Subcommand:
    name: str
    summary: str
    usage: list[str]
    notes: str
    options: list[Option]
    examples: list[str]

    @property
    def verbs(self) -> list[str]:
        """The literal words that may follow the subcommand, as `begin` follows `mark`."""
        thirds = [line.split()[2] for line in self.usage if len(line.split()) > 2]
        return [
            verb
            for word in thirds
            if re.fullmatch(r"[a-z][a-z|-]*", word)
            for verb in word.split("|")
        ]


def ask(weft: str, *words: str) -> str:
    return subprocess.check_output([weft, *words], text=True)


def parse_options(lines: list[str]) -> list[Option]:
    options: list[Option] = []
    for line in lines:
        if options and line.startswith(" " * HELP_COLUMN):
            options[-1].help += " " + line.strip()
        elif match := OPTION.fullmatch(line):
            options.append(Option(match[1], match[2], (match[3] or "").strip(), match[4]))
        else:
            raise ValueError(f"this line of the help is not an option: {line!r}")
    return options


def parse_subcommand(name: str, summary: str, text: str) -> Subcommand:
    match = re.search(r"\nUsage:\n(.*?)\nOptions:\n(.*?)\nExamples:\n(.+)", text, re.S)
    if not match:
        raise ValueError(f"the help of {name} lacks its usage, options or examples")
    usage, _, notes = match[1].partition("\n\n")
    return Subcommand(
        name,
        summary,
        usage=[line.removeprefix("  ") for line in usage.splitlines()],
        notes=notes.strip("\n"),
        options=parse_options(match[2].splitlines()),
        examples=[line.removeprefix("  ") for line in match[3].splitlines()],
    )


def read_subcommands(weft: str) -> list[Subcommand]:
    rows = re.findall(r"^  ([a-z][\w-]*) +(.+)$", ask(weft, "--help"), re.M)
    return [parse_subcommand(name, summary, ask(weft, name, "--help")) for name, summary in rows]
