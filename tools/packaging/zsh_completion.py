"""`zsh_completion.py WEFT` prints the completion for zsh."""

import re
import sys
from shlex import quote

from help_text import Option, Subcommand, read_subcommands

SCRIPT = """\
#compdef weft
# Completion of weft(1) for zsh, generated from its help.

if ((CURRENT == 2)); then
	local -a subcommands=(
@SUBCOMMANDS@
	)
	_describe subcommand subcommands || compadd -- --help --version
	return
fi
local dashes=$words[(ie)--]
if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi
shift words
((CURRENT--))
case $words[1] in
@CASES@
esac
"""
ACTIONS = {"file": "_files", "pid": "_pids", "user": "_users", "nothing": " "}


def escaped(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def option_specs(option: Option) -> list[str]:
    """Each may be repeated, since the help does not say which cannot."""
    help_ = f"[{escaped(option.help)}]"
    action = f"({' '.join(option.choices)})" if option.choices else ACTIONS[option.kind]
    value = f":{escaped(option.value)}:{action}" if option.value else ""
    if option.needs_value:
        short, long = "+", "="
    elif option.value:
        short, long, value = "-", "=-", f":{value}"
    else:
        short = long = ""
    return [
        f"*{spelling}{long if spelling.startswith('--') else short}{help_}{value}"
        for spelling in option.spellings
    ]


def operand_spec(subcommand: Subcommand) -> str:
    if subcommand.verbs:
        return f"1:verb:({' '.join(subcommand.verbs)})"
    return "*:file:_files"


def subcommand_case(subcommand: Subcommand) -> str:
    specs = [spec for option in subcommand.options for spec in option_specs(option)]
    words = ["_arguments -s -S", *map(quote, specs), quote(operand_spec(subcommand))]
    return f"{subcommand.name})\n\t" + " \\\n\t\t".join(words) + "\n\t;;"


def main(weft: str) -> None:
    subcommands = read_subcommands(weft)
    rows = "\n".join("\t\t" + quote(f"{each.name}:{each.summary}") for each in subcommands)
    script = SCRIPT.replace("@SUBCOMMANDS@", rows)
    sys.stdout.write(script.replace("@CASES@", "\n".join(map(subcommand_case, subcommands))))


if __name__ == "__main__":
    main(*sys.argv[1:])
