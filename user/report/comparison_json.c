#include "report/comparison_json.h"

#include <errno.h>
#include <math.h>

#include "analysis/path_growth.h"
#include "base/log.h"
#include "base/util.h"
#include "report/caveats.h"
#include "report/comparison_rows.h"
#include "report/functions_json.h"
#include "report/headline.h"
#include "report/json.h"
#include "report/page.h"
#include "report/page/flames.h"
#include "report/why/sentences.h"
#include "report/why/summary_json.h"

#define NS_DIGITS 15
#define HEADLINE_SIZE 8192
#define KEY_SIZE 32

static const char *const list_keys[LISTS] = { "phases", "host_phases", "spans" };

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
	split_json__write(json, "time_ns", &time);
	json__text(json, "slowest_host", text_or_null(summary->slowest_host));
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

	json__text(json, prefixed(key, prefix, "verdict"), verdict_names[finding->verdict]);
	json__real(json, prefixed(key, prefix, "change_percent"), finding->percent, PERCENT_DIGITS);
	json__real(json, prefixed(key, prefix, "detectable_percent"), finding->detectable_percent,
		   PERCENT_DIGITS);
	json__bool(json, prefixed(key, prefix, "too_noisy"), finding->is_too_noisy);
	json__signed(json, prefixed(key, prefix, "direction"), finding__direction(finding));
}

static void write_path(struct json *json, const struct change *change)
{
	struct path_growth growths[MAX_GROWTHS];
	size_t count = path_growth__find(change, growths);

	json__array(json, "path");
	for (size_t i = 0; i < count; i++) {
		json__object(json, NULL);
		json__text(json, "name", path_sentences__item(growths[i].item).text);
		path_json__item(json, growths[i].item);
		json__integer(json, "base_ns", growths[i].ns[SIDE_BASE]);
		json__integer(json, "new_ns", growths[i].ns[SIDE_NEW]);
		json__end_object(json);
	}
	json__end_array(json);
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
	write_path(json, change);
	write_side(json, "base", change, SIDE_BASE);
	write_side(json, "new", change, SIDE_NEW);
	json__end_object(json);
}

static int write_changes(struct json *json, const struct comparison *comparison, enum row_list list,
			 size_t limit)
{
	CLEANUP(ranking__free) struct ranking rows = ranking__empty(limit);
	int error = comparison_rows__choose(comparison, list, &rows);

	json__array(json, list_keys[list]);
	for (size_t place = 0; place < ranking__count(&rows) && !error; place++) {
		struct change change = comparison_rows__change_at(comparison, &rows, place);

		write_change(json, &change);
	}
	json__end_array(json);
	return error;
}

static void write_medians(struct json *json, const char *prefix, const struct finding *finding)
{
	char key[KEY_SIZE];

	write_finding(json, prefix, finding);
	json__integer(json, prefixed(key, prefix, "base_ns"),
		      (uint64_t)finding->sides[SIDE_BASE].median_ns);
	json__integer(json, prefixed(key, prefix, "new_ns"),
		      (uint64_t)finding->sides[SIDE_NEW].median_ns);
}

static void write_functions(struct json *json, const struct function_changes *functions,
			    size_t limit)
{
	static const char *const names[FUNCTION_FIGURES] = { "own", "total", "blocked" };
	static const char *const prefixes[FUNCTION_FIGURES] = { "own_", "total_", "blocked_" };

	json__array(json, "functions");
	for (size_t i = 0; i < MIN(functions->count, limit); i++) {
		const struct function_change *change = &functions->items[i];

		json__object(json, NULL);
		functions_json__frame(json, "name", &change->frame);
		json__text(json, "time", names[change->main]);
		write_medians(json, "", function_change__main(change));
		for (int figure = 0; figure < FUNCTION_FIGURES; figure++)
			write_medians(json, prefixes[figure], &change->findings[figure]);
		json__end_object(json);
	}
	json__end_array(json);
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
	write_functions(json, &comparison->functions, limit);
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

int comparison_json__write(struct json *json, const void *comparison)
{
	return write_comparison(json, comparison, ALL_ROWS);
}

static int write_page_data(struct json *json, const void *context, size_t rows)
{
	const struct comparison *comparison = context;
	const struct function_runs *runs = &comparison->function_runs;
	int error = page_flames__of_comparison(json, runs, rows);

	json__object(json, "row_counts");
	for (int list = 0; list < LISTS; list++)
		json__integer(json, list_keys[list], comparison_rows__count(comparison, list));
	json__integer(json, "functions", comparison->functions.count);
	json__end_object(json);
	return error ? error : write_comparison(json, comparison, rows);
}

int comparison_json__write_page(const char *path, const struct comparison *comparison)
{
	return page__write(path, PAGE_COMPARISON, write_page_data, comparison);
}
