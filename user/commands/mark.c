/* `weft mark`: the marks of include/weft.h, for scripts. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "weft.h"

static const struct kind {
	const char *word;
	enum weft_mark_kind kind;
	const char *operands;
} kinds[] = {
	{ "begin", WEFT_BEGIN, "NAME [ID]" },	{ "end", WEFT_END, "NAME [ID]" },
	{ "instant", WEFT_INSTANT, "NAME" },	{ "counter", WEFT_COUNTER, "NAME VALUE" },
	{ "submit", WEFT_SUBMIT, "NAME [ID]" }, { "input-ready", WEFT_INPUT_READY, "NAME [ID]" },
	{ "done", WEFT_DONE, "NAME [ID]" },
};

/* An ID that is no number is hashed. */
static uint64_t id_of(const char *text)
{
	uint64_t id;

	if (units__parse_count(text, &id) == 0)
		return id;
	return hash__bytes(text, strlen(text)) >> 1;
}

static bool parse_value(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

static int send_mark(const struct kind *kind, int count, char **words)
{
	bool is_counter = kind->kind == WEFT_COUNTER;
	int min_words = is_counter ? 2 : 1;
	int max_words = kind->kind == WEFT_INSTANT ? 1 : 2;
	double value = 0;
	uint64_t id = 0;

	if (count < min_words || count > max_words || !*words[0])
		return log__fail(EINVAL, "usage: weft mark %s %s", kind->word, kind->operands);
	if (is_counter && !parse_value(words[1], &value))
		return log__fail(EINVAL, "mark counter: '%s' is not a number", words[1]);
	if (!is_counter && count == 2)
		id = id_of(words[1]);
	weft_mark(kind->kind, words[0], id, value);
	return 0;
}

static int run(int argc, char **argv)
{
	int rest, result = options__parse(&mark_command, argc, argv, NULL, &rest);

	if (result)
		return options__exit_status(result);
	for (size_t i = 0; rest < argc && i < ARRAY_SIZE(kinds); i++)
		if (strcmp(argv[rest], kinds[i].word) == 0)
			return send_mark(&kinds[i], argc - rest - 1, argv + rest + 1) ? EXIT_USAGE
										      : 0;
	log__print("mark needs begin, end, instant, counter, submit, input-ready or done; see "
		   "`weft mark --help`");
	return EXIT_USAGE;
}

const struct cli_command mark_command = {
	.name = "mark",
	.summary = "Mark a phase, a moment, a value or an operation in running recordings",
	.usage = "  weft mark begin|end NAME [ID]\n"
		 "  weft mark instant NAME\n"
		 "  weft mark counter NAME VALUE\n"
		 "  weft mark submit|input-ready|done NAME [ID]\n\n"
		 "It needs no privilege, and does nothing when no recording runs.\n",
	.examples = "  weft mark begin load; ./load-data; weft mark end load\n"
		    "  weft mark counter rows 1500\n",
	.run = run,
};
