#include "report/functions_text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/why/sentences.h"

#define NAME_BYTES 45
#define ROWS_PER_PHASE 3
/* Of the time of its kind. Less gets no sentence, or no row in a phase. */
#define DOMINANT_PERCENT 25
#define NOTABLE_PERCENT 5

static void add_name(struct table *table, const struct name *name)
{
	table__text(table, name ? frame__short_name(name, NAME_BYTES).text : NULL);
}

void functions_text__add_frame(struct table *table, const struct stack_frame *frame)
{
	add_name(table, frame__title(frame));
	table__text(table, frame__place(frame).text);
}

static void add_function(struct table *table, const struct function_time *function,
			 enum function_facet facet)
{
	struct stack_frame frame = function_time__at(function, facet);

	functions_text__add_frame(table, &frame);
}

static void add_share(struct table *table, uint64_t ns, uint64_t total_ns)
{
	table__time(table, ns);
	table__cell(table, ns ? "%.1f%%" : "-", percent_of(ns, total_ns));
}

static int print_running(const struct function_table *functions, size_t rows)
{
	AUTO_VECTOR struct function_list list = { 0 };
	struct table table = table__start("Hottest functions",
					  "<function|<where|own|share|with callees|?<mostly in");
	int error = function_table__list(functions, RUNNING_FUNCTIONS, &list);

	for (size_t i = 0; i < MIN(list.count, rows); i++) {
		const struct function_time *function = list.items[i];

		add_function(&table, function, FACET_LINE);
		add_share(&table, function->own_ns, functions->running_ns);
		table__time(&table, function->total_ns);
		add_name(&table, function_time__callee(function));
	}
	table__finish(&table, list.count);
	return error;
}

static int print_blocked(const struct function_table *functions, size_t rows)
{
	AUTO_VECTOR struct function_list list = { 0 };
	struct table table = table__start("Where threads blocked",
					  "<function|<where|blocked|?idle or parked|?<mostly for");
	int error = function_table__list(functions, BLOCKED_FUNCTIONS, &list);

	for (size_t i = 0; i < MIN(list.count, rows); i++) {
		const struct function_time *function = list.items[i];

		add_function(&table, function, FACET_BLOCKED_LINE);
		table__time(&table, function_time__held_ns(function));
		table__text(&table,
			    function->own_idle_ns ? units__time(function->own_idle_ns).text : NULL);
		table__text(&table, function_time__wait(function));
	}
	table__finish(&table, list.count);
	return error;
}

int functions_text__tables(const struct function_table *functions, size_t rows)
{
	int error = print_running(functions, rows);

	return error ? error : print_blocked(functions, rows);
}

static int add_phase(struct table *table, const struct named_profile *phase,
		     enum function_order order)
{
	const struct function_table *functions = &phase->functions;
	AUTO_VECTOR struct function_list list = { 0 };
	int error = function_table__list(functions, order, &list);
	bool is_running = order == RUNNING_FUNCTIONS;
	uint64_t total_ns =
		is_running ? functions->running_ns : functions->blocked_ns - functions->idle_ns;

	for (size_t i = 0; i < MIN(list.count, ROWS_PER_PHASE); i++) {
		const struct function_time *function = list.items[i];
		uint64_t ns = is_running ? function->own_ns : function_time__held_ns(function);

		if (!ns || (i && percent_of(ns, total_ns) < NOTABLE_PERCENT))
			continue;
		table__text(table, phase->name->text);
		table__text(table, is_running ? "running" : "blocked");
		add_function(table, function, is_running ? FACET_LINE : FACET_BLOCKED_LINE);
		add_share(table, ns, total_ns);
	}
	return error;
}

int functions_text__by_phase(const struct report *report, size_t rows)
{
	const struct profile *profile = &report->profile;
	size_t count = report->only_phase ? 0 : MIN(profile->names.count, rows);
	struct table table = table__start("The phases' main functions",
					  "<phase|<state|<function|<where|own|share");
	int error = 0;

	for (size_t i = 0; i < count && !error; i++) {
		error = add_phase(&table, &profile->names.items[i], RUNNING_FUNCTIONS);
		error = error ? error
			      : add_phase(&table, &profile->names.items[i], BLOCKED_FUNCTIONS);
	}
	table__finish(&table, 0);
	if (count && count < report->phase_totals.count && profile->functions.stack_count)
		printf("  --phase NAME has those of %s more.\n",
		       units__count(report->phase_totals.count - count).text);
	return error;
}

/* Without its file, a Python function may well be a library's, whose threads always wait. */
static bool is_surely_users(const struct stack_frame *frame)
{
	return frame__is_named(frame) && (frame->file || frame->language != LANGUAGE_PYTHON);
}

static void say(FILE *out, const char *what, const struct function_time *function,
		enum function_facet facet, uint64_t ns)
{
	struct stack_frame frame = function_time__at(function, facet);

	fprintf(out, "The most %s, %s, was in ", what, units__time(ns).text);
	path_sentences__function(out, &frame);
}

void functions_text__leaders(FILE *out, const struct report *report)
{
	const struct function_table *functions = &report->profile.functions;
	const struct function_time *function, *hottest = NULL, *longest = NULL;
	uint64_t duration_ns = report->whole.sum.duration_ns;

	idmap__for_each (&functions->functions, function) {
		if (!hottest || function->own_ns > hottest->own_ns)
			hottest = function;
		if (!longest ||
		    function_time__blamed_ns(function) > function_time__blamed_ns(longest))
			longest = function;
	}
	if (hottest && frame__is_named(&hottest->frame) &&
	    percent_of(hottest->own_ns, functions->running_ns) >= DOMINANT_PERCENT &&
	    percent_of(hottest->own_ns, duration_ns) >= NOTABLE_PERCENT) {
		say(out, "CPU time", hottest, FACET_LINE, hottest->own_ns);
		fprintf(out, ": %.0f%% of all samples.\n",
			percent_of(hottest->own_ns, functions->running_ns));
	}
	if (longest && is_surely_users(&longest->frame) &&
	    percent_of(function_time__blamed_ns(longest), duration_ns) >= DOMINANT_PERCENT) {
		say(out, "time blocked", longest, FACET_BLOCKED_LINE,
		    function_time__blamed_ns(longest));
		fputs(".\n", out);
	}
}
