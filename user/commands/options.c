#include "commands/options.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "model/event.h"

#define MAX_ROWS 10000
#define MAX_OPTIONS 64
#define OPERAND_CODE 1
#define FIRST_LONG_CODE 256
#define HELP_COLUMN 32

static int be_verbose(void *settings, const char *value)
{
	(void)settings;
	(void)value;
	log__set_verbose(true);
	return 0;
}

static const struct cli_option common_options[] = {
	{ "verbose", 'v', NULL, be_verbose, "Show details, such as the kernel's BPF log" },
	{ "help", 'h', NULL, NULL, "Show this help" },
};

static size_t count_options(const struct cli_command *command)
{
	return command->option_count + ARRAY_SIZE(common_options);
}

static const struct cli_option *option_at(const struct cli_command *command, size_t i)
{
	return i < command->option_count ? &command->options[i]
					 : &common_options[i - command->option_count];
}

static int code_of(const struct cli_command *command, size_t i)
{
	return option_at(command, i)->letter ? option_at(command, i)->letter
					     : FIRST_LONG_CODE + (int)i;
}

static bool needs_value(const struct cli_option *option)
{
	return option->value && !text__starts_with(option->value, "[=");
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s%s%s", option->name, needs_value(option) ? " " : "",
			option->value ? option->value : "");
	printf("%*s", MAX(HELP_COLUMN - width, 1), "");
	for (const char *c = option->help; *c; c++) {
		putchar(*c);
		if (*c == '\n')
			printf("%*s", HELP_COLUMN, "");
	}
	putchar('\n');
}

static void print_help(const struct cli_command *command)
{
	printf("%s.\n\nUsage:\n%s\nOptions:\n", command->summary, command->usage);
	for (size_t i = 0; i < count_options(command); i++)
		print_option(option_at(command, i));
	printf("\nExamples:\n%s", command->examples);
}

static int argument_rule_of(const struct cli_option *option)
{
	if (!option->value)
		return no_argument;
	return needs_value(option) ? required_argument : optional_argument;
}

static void describe_for_getopt(const struct cli_command *command, struct option *longs,
				char *letters)
{
	/* To getopt, - means to hand over operands in order, + to stop at the first, and : to tell
	 * a missing value from an unknown option. */
	letters = stpcpy(letters, command->take_operand ? "-:" : "+:");
	for (size_t i = 0; i < count_options(command); i++) {
		const struct cli_option *option = option_at(command, i);

		longs[i] = (struct option){ .name = option->name,
					    .has_arg = argument_rule_of(option),
					    .val = code_of(command, i) };
		if (option->letter)
			*letters++ = option->letter;
		if (option->letter && option->value)
			*letters++ = ':';
	}
}

static int report_misuse(const struct cli_command *command, int code, const char *word)
{
	char letter[] = { '-', (char)optopt, '\0' };
	bool is_long = text__starts_with(word, "--");
	const char *fault = "is not an option";

	if (code == ':')
		fault = "needs a value";
	else if (is_long && optopt)
		fault = "takes no value";
	return log__fail(EINVAL, "%s %s; see `weft %s --help`", is_long ? word : letter, fault,
			 command->name);
}

int options__parse(const struct cli_command *command, int argc, char **argv, void *settings,
		   int *rest)
{
	struct option longs[MAX_OPTIONS + 1] = { 0 };
	char letters[2 * MAX_OPTIONS + 3] = "";
	int code, error = 0;

	describe_for_getopt(command, longs, letters);
	optind = 0;
	while (!error && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		const struct cli_option *option;
		size_t i = 0;

		if (code == ':' || code == '?')
			return report_misuse(command, code, argv[optind - 1]);
		if (code == OPERAND_CODE && command->take_operand) {
			error = command->take_operand(settings, optarg);
			continue;
		}
		while (code_of(command, i) != code)
			i++;
		option = option_at(command, i);
		if (!option->apply) {
			print_help(command);
			return OPTIONS_HELP_SHOWN;
		}
		error = option->apply(settings, option->value ? optarg : option->name);
	}
	while (!error && command->take_operand && optind < argc)
		error = command->take_operand(settings, argv[optind++]);
	*rest = optind;
	return error;
}

static int check_value(int error, const char *option, const char *value, const char *expected)
{
	if (error == -ERANGE)
		return log__fail(ERANGE, "%s: '%s' is too large", option, value);
	return error ? log__fail(EINVAL, "%s: '%s' is not %s", option, value, expected) : 0;
}

int options__time(const char *option, const char *value, uint64_t *ns)
{
	return check_value(units__parse_time(value, ns), option, value,
			   "a time, such as 50us, 500ms, 10s, 1.5m or 2h");
}

int options__size(const char *option, const char *value, uint64_t *bytes)
{
	return check_value(units__parse_size(value, bytes), option, value,
			   "a size, such as 64K or 8M");
}

int options__pid(const char *value, uint32_t *pid)
{
	uint64_t number;

	if (units__parse_count(value, &number) || !number || number > INT32_MAX)
		return log__fail(EINVAL, "-p: '%s' is not a process id", value);
	*pid = (uint32_t)number;
	return 0;
}

/* Spaces and line ends separate too, for -p "$(pidof nginx)" and pgrep. */
int options__pids(const char *value, struct u32_vector *pids)
{
	AUTO_FREE char *copy = strdup(value);
	int error = copy ? 0 : log__out_of_memory();

	for (char *rest = copy; rest && !error;) {
		uint32_t pid;

		error = options__pid(strsep(&rest, ", \n"), &pid);
		if (!error && vector__append(pids, pid))
			error = log__out_of_memory();
	}
	return error;
}

int options__tid(const char *value, uint32_t *tid)
{
	uint64_t number;

	if (units__parse_count(value, &number) || !number || number > MAX_TID)
		return log__fail(EINVAL, "--tid: '%s' is not a thread id", value);
	*tid = (uint32_t)number;
	return 0;
}

int options__end_time(const char *value, uint64_t *ns)
{
	int error = options__time("--to", value, ns);

	return !error && !*ns ? log__fail(EINVAL, "--to: '%s' leaves nothing", value) : error;
}

int options__rows(const char *value, uint64_t *rows)
{
	if (units__parse_count(value, rows) || !*rows || *rows > MAX_ROWS)
		return log__fail(EINVAL, "--top: '%s' is not a number from 1 to %d", value,
				 MAX_ROWS);
	return 0;
}
