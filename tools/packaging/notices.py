"""Prints the notices of the other projects' code in a binary, from its packages' copyright files.

The build's own records say what is in the binary: the link map names the archives and start-up
objects, and the compiler's dependency files name the headers.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

COMMON_LICENCES = Path("/usr/share/common-licenses")
# The LGPL's third version is a list of additions to the GPL's, and asks for a copy of both.
ALSO_NEEDS = {"LGPL-3": "GPL-3"}
LINKED_SUFFIXES = (".a", ".o", ".js")
INTRODUCTION = """\
Notices of other projects' code in weft

The program holds code from the packages below: linked in, embedded, compiled
from their headers, or written by their generators. A copyright file covers a
whole source package, so it may also name files and licences that weft does not use.
The distribution publishes each source under the name and version given here.
docs/building.md in weft's manual says how to relink with changed libraries.
"""


@dataclass(frozen=True, order=True)
class Package:
    name: str
    source: str  # as in "zlib (= 1:1.2.13)"
    built_using: str  # a cross compiler's libraries name their real source here
    root: Path

    def read_copyright(self) -> str:
        path = self.root / "usr/share/doc" / self.name / "copyright"
        return path.read_text(encoding="utf-8", errors="replace")


def linked_files(link_map: Path) -> set[str]:
    """An archive counts only if one of its members was taken, which shows as ARCHIVE(MEMBER)."""
    pattern = r"(?<!\S)[^\s(]+(?:\.a(?=\()|\.o(?![^\s:]))"
    return {path for path in re.findall(pattern, link_map.read_text()) if os.path.isfile(path)}


def included_files(dependencies: Path) -> set[str]:
    """The compiler's -MP gives each header a line of its own."""
    return set(re.findall(r"^(\S+):$", dependencies.read_text(), re.M))


def ask_dpkg(root: Path, *words: str) -> list[str]:
    """A search fails if any one file is unknown, and still prints the others."""
    if not shutil.which("dpkg-query"):
        return []
    command = ["dpkg-query", f"--admindir={root / 'var/lib/dpkg'}", *words]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def describe(root: Path, name: str) -> Package:
    fields = "${Package}\n${source:Package} (= ${source:Version})\n${Built-Using}\n"
    name, source, built_using = ask_dpkg(root, "--show", f"--showformat={fields}", name)
    return Package(name, source, built_using, root)


def files_by_package(root: Path, files: set[Path]) -> dict[Package, set[Path]]:
    # Where /lib is a link to /usr/lib, dpkg knows a file under the name that it was packed with.
    spellings = {}
    for file in files:
        if file.is_relative_to(root):
            name = f"/{file.relative_to(root)}"
            spellings[name] = spellings[name.removeprefix("/usr")] = file
    found = defaultdict(set)
    for line in ask_dpkg(root, "--search", *spellings):
        owners, _, name = line.partition(": ")
        if name in spellings and "diversion " not in owners:
            found[owners.split(", ")[0]].add(spellings[name])
    return {describe(root, owner): owned for owner, owned in found.items()}


def summarise(files: set[Path]) -> str:
    names = sorted(file.name for file in files if file.suffix != ".h")
    return ", ".join(names + ["headers"] * (len(names) < len(files)))


def linked_sources(packages: dict[Package, set[Path]]) -> list[str]:
    linked = [
        package
        for package, files in packages.items()
        if any(file.suffix in LINKED_SUFFIXES for file in files)
    ]
    sources = {source for each in linked for source in [each.source, *each.built_using.split(", ")]}
    return sorted(sources - {""})


def referred_licences(text: str) -> list[Path]:
    names = re.findall(r"common-licenses/([\w.+-]*\w)", text)
    paths = {(COMMON_LICENCES / name).resolve() for name in names}
    paths |= {COMMON_LICENCES / ALSO_NEEDS[path.name] for path in paths if path.name in ALSO_NEEDS}
    return sorted(paths)


def section(title: str, text: str) -> str:
    return f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text.rstrip()}\n"


def compose(packages: dict[Package, set[Path]], unknown: set[Path]) -> str:
    entries = []
    sharers = defaultdict(set)
    for package, files in sorted(packages.items()):
        entries.append(f"{package.name}, from {package.source}: {summarise(files)}\n")
        sharers[package.read_copyright()].add(package.name)
    parts = [INTRODUCTION, "".join(entries)]
    parts.append(f"Built-Using: {', '.join(linked_sources(packages))}\n")
    if unknown:
        parts.append(
            section("MISSING: notices for these files", "\n".join(map(str, sorted(unknown))))
        )
    for text, names in sharers.items():
        parts.append(section(f"Copyright file of {', '.join(sorted(names))}", text))
    for licence in referred_licences("".join(sharers)):
        parts.append(section(str(licence), licence.read_text(encoding="utf-8")))
    return "\n".join(parts)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--own", type=Path, action="append", default=[], help="a folder of weft's own files")
    add("--generator", action="append", default=[], help="a program that wrote compiled code")
    add("--embedded", action="append", default=[], help="a script that the binary holds")
    add("--unpacked", type=Path, help="a folder that tools/debian-unpack made")
    add("link_map", type=Path)
    add("dependencies", type=Path, nargs="*", help="what the compiler's -MD -MP wrote")
    return parser.parse_args()


def foreign_files(arguments: argparse.Namespace) -> set[Path]:
    names = linked_files(arguments.link_map).union(*map(included_files, arguments.dependencies))
    names |= {shutil.which(program) or program for program in arguments.generator}
    names.update(arguments.embedded)
    files = {Path(name).resolve() for name in names}
    own = {file for folder in arguments.own for file in files if folder.resolve() in file.parents}
    # The cache of unpacked packages may lie inside the source tree.
    if arguments.unpacked:
        own = {file for file in own if arguments.unpacked.resolve() not in file.parents}
    return files - own


def main() -> None:
    arguments = parse_arguments()
    files = foreign_files(arguments)
    packages = files_by_package(Path("/"), files)
    if arguments.unpacked:
        packages |= files_by_package(arguments.unpacked.resolve(), files)
    unknown = files.difference(*packages.values())
    try:
        sys.stdout.buffer.write(compose(packages, unknown).encode())
    except FileNotFoundError as error:
        sys.exit(f"notices: {error.filename} is missing; reinstall the package that has it")
    if unknown:
        print(
            f"notices: warning: {min(unknown)} comes from no Debian package. Before you distribute "
            "the binary, add notices for all the files listed as MISSING",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
