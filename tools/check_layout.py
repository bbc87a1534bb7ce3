"""Holds the sources to docs/architecture.md: the direction of includes, and whole switches."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder of user/ may include, besides itself.
MAY_USE: dict[str, set[str]] = {
    "base": set(),
    "model": {"base"},
    "symbols": {"base"},
    "formats": {"base", "model", "symbols"},
    "timeline": {"base", "model", "symbols", "formats"},
    "live": {"base", "model", "symbols", "bpf"},
    "analysis": {"base", "model"},
    "report": {"base", "model", "analysis"},
    "commands": {"base", "model", "symbols", "formats", "timeline", "live", "analysis", "report"},
    "bpf": set(),
}
# Libraries and generated headers, by the start of their names, and the one folder that may use each.
CONFINED = {
    "bpf/": ("user/live/", "bpf/"),
    "weft.skel.h": ("user/live/",),
    "perfetto.pb-c.h": ("user/formats/perfetto/",),
    "pprof.pb-c.h": ("user/formats/pprof/",),
}
# Recording must work whatever becomes of the importers.
MAY_NOT_REACH = {"user/commands/record/": "user/formats/import"}
# A switch, up to the brace that has its indentation.
SWITCH = re.compile(r"^(\t+)switch \(.*?^\1}", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r'^#include ([<"])([^>"]+)[>"]', re.MULTILINE)


def layer_of(path: Path) -> str:
    return path.parts[1] if path.parts[0] == "user" else path.parts[0]


def module_of(path: Path) -> str:
    """A header and the source of the same name are one."""
    return str(path.parent / path.name.split(".")[0])


def resolve(root: Path, path: Path, name: str) -> Path | None:
    candidates = (folder / name for folder in (path.parent, Path("user"), Path("bpf")))
    return next((found for found in candidates if (root / found).is_file()), None)


def faults(root: Path) -> Iterator[str]:
    uses: dict[str, set[str]] = {}
    for file in sorted([*root.glob("user/**/*.[ch]"), *root.glob("bpf/**/*.[ch]")]):
        path = file.relative_to(root)
        layer = layer_of(path)
        if layer not in MAY_USE:
            yield f"{path}: {layer} is not one of the layers"
            continue
        text = file.read_text()
        for switch in SWITCH.finditer(text):
            if "case EVENT_" in switch[0] and f"\n{switch[1]}default:" in switch[0]:
                yield f"{path}: a switch over event kinds has a default"
        for quote, name in INCLUDE.findall(text):
            for start, folders in CONFINED.items():
                if name.startswith(start) and not str(path).startswith(folders):
                    yield f"{path}: only {folders[0]} may include {name}"
            target = resolve(root, path, name) if quote == '"' else None
            if target and layer_of(target) not in MAY_USE[layer] | {layer}:
                yield f"{path}: {layer} may not include {target}"
            if target and module_of(target) != module_of(path):
                uses.setdefault(module_of(path), set()).add(module_of(target))
    for folder, banned in MAY_NOT_REACH.items():
        if banned in reached_from({module for module in uses if module.startswith(folder)}, uses):
            yield f"{folder} depends on {banned}"
    yield from circles(uses)


def reached_from(modules: set[str], uses: dict[str, set[str]]) -> set[str]:
    wider = modules.union(*(uses.get(module, set()) for module in modules))
    return modules if wider == modules else reached_from(wider, uses)


def circles(uses: dict[str, set[str]]) -> Iterator[str]:
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            uses[circle[0]].remove(circle[1])
            yield "a circle of includes: " + " -> ".join(circle)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
