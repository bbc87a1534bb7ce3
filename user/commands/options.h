/* A subcommand's options, as one table that drives both parsing and --help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/vector.h"

#define EXIT_USAGE 2
#define DEFAULT_ROWS 10

struct cli_option {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* its name in the help, "[=X]" if it is optional, or NULL for a flag */
	/* Returns 0, or an error that it has printed. A flag gets its own name as `value`. */
	int (*apply)(void *settings, const char *value);
	const char *help; /* lines after the first start with \n */
};

struct cli_command {
	const char *name;
	const char *summary;
	const char *usage;
	const char *examples;
	const struct cli_option *options;
	size_t option_count;
	/* If set, it gets each other word, and options may come after those. */
	int (*take_operand)(void *settings, const char *value);
	int (*run)(int argc, char **argv); /* returns the exit status */
};

#define OPTIONS_HELP_SHOWN 1

/*
 * Applies the options up to the first other word, and sets `rest` to that word's index. Handles
 * --help and --verbose. Returns 0, OPTIONS_HELP_SHOWN, or an error that it has printed.
 */
int options__parse(const struct cli_command *command, int argc, char **argv, void *settings,
		   int *rest);

/* For a result of options__parse that is not 0. */
static inline int options__exit_status(int result)
{
	return result == OPTIONS_HELP_SHOWN ? 0 : EXIT_USAGE;
}

/* These print what is wrong with a value, under the option's name. */
int options__time(const char *option, const char *value, uint64_t *ns);
int options__pid(const char *value, uint32_t *pid);
int options__tid(const char *value, uint32_t *tid);
int options__end_time(const char *value, uint64_t *ns); /* of --to */
int options__rows(const char *value, uint64_t *rows);	/* of --top */
int options__pids(const char *value, struct u32_vector *pids);
int options__size(const char *option, const char *value, uint64_t *bytes);

/* Defines an `apply` function that only stores `stored`, which may be `value`. */
#define OPTION_SETTER(function, type, field, stored)           \
	static int function(void *settings, const char *value) \
	{                                                      \
		(void)value;                                   \
		((type *)settings)->field = (stored);          \
		return 0;                                      \
	}
