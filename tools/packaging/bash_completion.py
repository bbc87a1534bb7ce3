"""`bash_completion.py WEFT` prints the completion for bash, which needs no helper package."""

import sys

from help_text import Option, Subcommand, read_subcommands

SCRIPT = """\
# Completion of weft(1) for bash, generated from its help.

_weft_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_weft_files() {
	compopt -o filenames 2>/dev/null
	_weft_offer -f
}

_weft_pids() {
	local pids=(/proc/[0-9]*)
	_weft_offer -W "${pids[*]#/proc/}"
}

_weft() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} options verbs='' i
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_weft_offer -W '@SUBCOMMANDS@ --help --version'
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if ((i + 1 == COMP_CWORD)); then _weft_offer -c; else _weft_files; fi
		return
	done
	# bash makes three words of --option=value.
	if [[ $word == = ]]; then
		word='' previous+='='
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}=
	fi
	case ${COMP_WORDS[1]} in
@CASES@
	*) return ;;
	esac
	if [[ $word == -* ]]; then
		_weft_offer -W "$options"
	elif [[ -z $verbs ]]; then
		_weft_files
	elif ((COMP_CWORD == 2)); then
		_weft_offer -W "$verbs"
	fi
}

complete -F _weft weft
"""
OFFERS = {"file": "_weft_files; ", "pid": "_weft_pids; ", "user": "_weft_offer -u; ", "nothing": ""}


def value_case(option: Option) -> str:
    patterns = [*(option.spellings if option.needs_value else []), f"--{option.name}="]
    choices = " ".join(option.choices)
    offer = f"_weft_offer -W '{choices}'; " if choices else OFFERS[option.kind]
    return f"\t\t{' | '.join(patterns)}) {offer}return ;;"


def subcommand_case(subcommand: Subcommand) -> str:
    spellings = " ".join(word for option in subcommand.options for word in option.spellings)
    values = [value_case(option) for option in subcommand.options if option.value]
    lines = [f"\t{subcommand.name})", f"\t\toptions='{spellings}'"]
    if subcommand.verbs:
        lines.append(f"\t\tverbs='{' '.join(subcommand.verbs)}'")
    if values:
        lines += ["\t\tcase $previous in", *values, "\t\tesac"]
    return "\n".join([*lines, "\t\t;;"])


def main(weft: str) -> None:
    subcommands = read_subcommands(weft)
    script = SCRIPT.replace("@SUBCOMMANDS@", " ".join(each.name for each in subcommands))
    sys.stdout.write(script.replace("@CASES@", "\n".join(map(subcommand_case, subcommands))))


if __name__ == "__main__":
    main(*sys.argv[1:])
