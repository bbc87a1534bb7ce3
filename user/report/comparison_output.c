#include "report/comparison_output.h"

#include <errno.h>
#include <math.h>

#include "analysis/change.h"
#include "analysis/ranking.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "report/caveats.h"
#include "report/headline.h"
#include "report/json.h"
#include "report/page.h"
#include "report/table.h"
#include "report/text.h"

#define NS_DIGITS 15
#define HEADLINE_SIZE 8192
#define KEY_SIZE 32
#define URGENCY_SHIFT 60

enum list {
	LIST_PHASES,
	LIST_HOST_PHASES,
	LIST_SPANS,
	LISTS,
};

enum urgency {
	URGENCY_UNCHANGED,
	URGENCY_ONE_SIDED,
	URGENCY_FASTER,
	URGENCY_TOO_NOISY,
	URGENCY_SLOWER,
	URGENCY_WHOLE,
};

static const char *const list_keys[LISTS] = { "phases", "host_phases", "spans" };

static const char *const verdicts[] = {
	[VERDICT_NO_CHANGE] = "no change", [VERDICT_SLOWER] = "slower",
	[VERDICT_FASTER] = "faster",	   [VERDICT_NOISE_UNKNOWN] = "noise unknown",
	[VERDICT_ADDED] = "added",	   [VERDICT_REMOVED] = "removed",
	[VERDICT_UNMEASURED] = "unknown",
};

static enum list list_of(const struct subject *subject)
{
	return subject->is_span ? LIST_SPANS : subject->host ? LIST_HOST_PHASES : LIST_PHASES;
}

static size_t count_rows(const struct comparison *comparison, enum list list)
{
	size_t count = 0;

	for (size_t i = 0; i < comparison__count(comparison); i++)
		count += list_of(comparison__subject(comparison, i)) == list;
	return count;
}

static enum urgency urgency_of(const struct finding *finding)
{
	if (finding__direction(finding))
		return finding__direction(finding) > 0 ? URGENCY_SLOWER : URGENCY_FASTER;
	if (finding->verdict == VERDICT_ADDED || finding->verdict == VERDICT_REMOVED)
		return URGENCY_ONE_SIDED;
	return finding->is_too_noisy ? URGENCY_TOO_NOISY : URGENCY_UNCHANGED;
}

static uint64_t weigh(const struct subject *subject)
{
	struct change change = change__of(subject);
	uint64_t urgency = MAX(urgency_of(&change.wall), urgency_of(&change.cpu));
	double ns = MAX(fabs(change.wall.delta_ns), fabs(change.cpu.delta_ns));

	if (urgency == URGENCY_UNCHANGED)
		ns = change.wall.sides[SIDE_NEW].median_ns;
	if (subject->is_whole && !subject->host)
		urgency = URGENCY_WHOLE;
	return urgency << URGENCY_SHIFT | (uint64_t)MIN(ns, ldexp(1, URGENCY_SHIFT - 1));
}

/* In the runs' own order, unless there are too many: then those that matter most, first. */
static int choose_rows(const struct comparison *comparison, enum list list, struct ranking *rows)
{
	bool are_too_many = count_rows(comparison, list) > rows->limit;
	int error = 0;

	for (size_t i = 0; i < comparison__count(comparison) && !error; i++) {
		const struct subject *subject = comparison__subject(comparison, i);

		if (list_of(subject) == list)
			error = ranking__add(rows, are_too_many ? weigh(subject) : 0, i);
	}
	ranking__finish(rows);
	return error;
}

static struct change change_at(const struct comparison *comparison, const struct ranking *rows,
			       size_t place)
{
	return change__of(comparison__subject(comparison, ranking__index(rows, place)));
}

static void print_answer(const struct comparison *comparison)
{
	caveats__print_of_comparison(comparison);
	headline__print(stdout, comparison);
	printf("\n%zu base run%s against %zu new. ", comparison->runs[SIDE_BASE],
	       comparison->runs[SIDE_BASE] == 1 ? "" : "s", comparison->runs[SIDE_NEW]);
	puts(comparison->runs[SIDE_BASE] == 1 || comparison->runs[SIDE_NEW] == 1
		     ? "With one run on a side the noise is unknown; give several to tell."
		     : "Times are medians, with their spread.");
}

static const char *text_of(const struct name *name)
{
	return name ? name->text : NULL;
}

static void add_cause(struct table *table, const struct change *change, int part)
{
	double grown;

	if (part == PARTS) {
		table__text(table, "-");
		return;
	}
	grown = change->sides[SIDE_NEW].part_ns[part] - change->sides[SIDE_BASE].part_ns[part];
	table__cell(table, "%s %c%s", part_phrases[part], grown < 0 ? '-' : '+',
		    units__time((uint64_t)fabs(grown)).text);
}

static void add_side(struct table *table, const struct distribution *side)
{
	table__time(table, (uint64_t)side->median_ns);
	table__cell(table, isnan(side->spread_ns) ? "-" : "+/-%.1f%%",
		    side->median_ns > 0 ? 100 * side->spread_ns / side->median_ns : 0);
}

static void add_finding(struct table *table, const struct finding *finding)
{
	if (isnan(finding->percent))
		table__text(table, NULL);
	else
		table__cell(table, "%+.1f%%", finding->percent);
	if (finding->is_too_noisy)
		table__cell(table, "noise hides %.0f%%", ceil(finding->detectable_percent));
	else if (finding->verdict == VERDICT_UNMEASURED)
		table__text(table, NULL);
	else
		table__text(table, verdicts[finding->verdict]);
}

static int print_changes(const struct comparison *comparison, enum list list)
{
	static const char *const titles[LISTS] = { "Phases", "Phases by host", "Spans" };
	CLEANUP(ranking__free) struct ranking rows = ranking__empty(PAGE_ROWS);
	int error = choose_rows(comparison, list, &rows);
	struct table table = table__start(
		titles[list], "<name|?<host|base|spread|new|spread|change|<verdict|"
			      "?CPU|?<CPU verdict|<explained by|<and by|?<slowest host");

	for (size_t place = 0; place < ranking__count(&rows) && !error; place++) {
		struct change change = change_at(comparison, &rows, place);

		table__text(&table, change.subject->name->text);
		table__text(&table, text_of(change.subject->host));
		add_side(&table, &change.wall.sides[SIDE_BASE]);
		add_side(&table, &change.wall.sides[SIDE_NEW]);
		add_finding(&table, &change.wall);
		add_finding(&table, &change.cpu);
		add_cause(&table, &change, change.cause);
		add_cause(&table, &change, change.second_cause);
		table__text(&table, text_of(change.sides[SIDE_NEW].slowest_host));
	}
	table__finish(&table, count_rows(comparison, list));
	return error;
}

int comparison_output__text(const struct comparison *comparison)
{
	const char *heading = "\nWhat differs\n";
	int error = 0;

	print_answer(comparison);
	for (int list = 0; list < LISTS && !error; list++)
		error = print_changes(comparison, list);
	for (const struct setting *setting = comparison->settings;
	     setting < comparison->settings + SETTING_COUNT; setting++) {
		for (int side = 0; side < SIDES && setting__differs(setting); side++) {
			printf("%s  %-8s %-5s ", heading, side == SIDE_BASE ? setting->name : "",
			       side == SIDE_BASE ? "base" : "new");
			text__print(stdout, setting->values[side], 0);
			putchar('\n');
			heading = "";
		}
	}
	caveats__print_notes(comparison->omitted);
	return error;
}

static void write_side(struct json *json, const char *key, const struct change *change,
		       enum side side)
{
	const struct side_summary *summary = &change->sides[side];
	const struct distribution *wall = &change->wall.sides[side];
	struct split time;

	for (int part = 0; part < PARTS; part++)
		time.ns[part] = (uint64_t)summary->part_ns[part];
	json__object(json, key);
	json__integer(json, "runs", summary->runs);
	json__real(json, "count", summary->count, NS_DIGITS);
	json__integer(json, "median_ns", (uint64_t)wall->median_ns);
	json__real(json, "spread_ns", round(wall->spread_ns), NS_DIGITS);
	json__integer(json, "min_ns", (uint64_t)wall->min_ns);
	json__integer(json, "max_ns", (uint64_t)wall->max_ns);
	json__real(json, "cpu_spread_ns", round(change->cpu.sides[side].spread_ns), NS_DIGITS);
	report_json__split(json, "time_ns", &time);
	json__text(json, "slowest_host", text_of(summary->slowest_host));
	json__end_object(json);
}

static const char *prefixed(char key[KEY_SIZE], const char *prefix, const char *name)
{
	snprintf(key, KEY_SIZE, "%s%s", prefix, name);
	return key;
}

static void write_finding(struct json *json, const char *prefix, const struct finding *finding)
{
	char key[KEY_SIZE];

	json__text(json, prefixed(key, prefix, "verdict"), verdicts[finding->verdict]);
	json__real(json, prefixed(key, prefix, "change_percent"), finding->percent, PERCENT_DIGITS);
	json__real(json, prefixed(key, prefix, "detectable_percent"), finding->detectable_percent,
		   PERCENT_DIGITS);
	json__bool(json, prefixed(key, prefix, "too_noisy"), finding->is_too_noisy);
}

static void write_change(struct json *json, const struct change *change)
{
	json__object(json, NULL);
	json__text(json, "name", change->subject->name->text);
	if (change->subject->host)
		json__text(json, "host", change->subject->host->text);
	write_finding(json, "", &change->wall);
	write_finding(json, "cpu_", &change->cpu);
	json__text(json, "cause", change->cause == PARTS ? NULL : part_names[change->cause]);
	json__text(json, "second_cause",
		   change->second_cause == PARTS ? NULL : part_names[change->second_cause]);
	write_side(json, "base", change, SIDE_BASE);
	write_side(json, "new", change, SIDE_NEW);
	json__end_object(json);
}

static int write_changes(struct json *json, const struct comparison *comparison, enum list list,
			 size_t limit)
{
	CLEANUP(ranking__free) struct ranking rows = ranking__empty(limit);
	int error = choose_rows(comparison, list, &rows);

	json__array(json, list_keys[list]);
	for (size_t place = 0; place < ranking__count(&rows) && !error; place++) {
		struct change change = change_at(comparison, &rows, place);

		write_change(json, &change);
	}
	json__end_array(json);
	return error;
}

static int write_headline(struct json *json, const struct comparison *comparison)
{
	char headline[HEADLINE_SIZE] = "";
	FILE *out = fmemopen(headline, sizeof(headline) - 1, "w");

	if (!out)
		return log__out_of_memory();
	headline__print(out, comparison);
	fclose(out);
	json__text(json, "summary", headline);
	return 0;
}

static int write_comparison(struct json *json, const struct comparison *comparison, size_t limit)
{
	int error;

	json__integer(json, "version", REPORT_JSON_VERSION);
	error = write_headline(json, comparison);
	json__integer(json, "lost_events", comparison->lost_events);
	json__integer(json, "incomplete_runs", comparison->incomplete_runs);
	caveats__write_omitted(json, comparison->omitted);
	caveats__write_of_comparison(json, comparison);
	json__integer(json, "base_runs", comparison->runs[SIDE_BASE]);
	json__integer(json, "new_runs", comparison->runs[SIDE_NEW]);
	for (int list = 0; list < LISTS && !error; list++)
		error = write_changes(json, comparison, list, limit);
	json__array(json, "differences");
	for (const struct setting *setting = comparison->settings;
	     setting < comparison->settings + SETTING_COUNT; setting++) {
		if (!setting__differs(setting))
			continue;
		json__object(json, NULL);
		json__text(json, "name", setting->name);
		json__text(json, "base", setting->values[SIDE_BASE]);
		json__text(json, "new", setting->values[SIDE_NEW]);
		json__end_object(json);
	}
	json__end_array(json);
	return error;
}

int comparison_output__json(struct json *json, const void *comparison)
{
	return write_comparison(json, comparison, ALL_ROWS);
}

static int write_page_data(struct json *json, const void *comparison)
{
	json__object(json, "row_counts");
	for (int list = 0; list < LISTS; list++)
		json__integer(json, list_keys[list], count_rows(comparison, list));
	json__end_object(json);
	return write_comparison(json, comparison, PAGE_ROWS);
}

int comparison_output__html(const char *path, const struct comparison *comparison)
{
	return page__write(path, PAGE_COMPARISON, write_page_data, comparison);
}
