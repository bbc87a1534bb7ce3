/* Decides which host an app trace is from and which clock it used, and says what was assumed. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "timeline/plan.h"

/* The boot and monotonic clocks are one, until the machine is suspended. */
#define SAME_READING_NS ((int64_t)(100 * NS_PER_US))
/* Traces further apart than this cannot be on one clock. */
#define MAX_APP_DISTANCE_NS ((int64_t)(NS_PER_S * 3600 * 24 * 30))

const char *const app_clock_names[APP_CLOCKS] = { "unknown", "boottime", "monotonic", "realtime",
						  "start" };

/* The longest wins, so that node10.json is not from node1. */
static size_t host_in_file_name(const struct timeline *timeline, const char *path)
{
	size_t best = HOST_COUNT(timeline), best_length = 0;

	for (size_t i = 0; i < HOST_COUNT(timeline); i++) {
		const char *name = HEADERS_OF(timeline)[i].host;

		if (strstr(path, name) && strlen(name) >= best_length) {
			best = strlen(name) > best_length ? i : HOST_COUNT(timeline);
			best_length = strlen(name);
		}
	}
	return best;
}

static int choose_host(const struct timeline *timeline, struct app_input *app)
{
	const char *path = app->input.path, *named = app->input.host;
	size_t hinted = host_in_file_name(timeline, path), ties = 0;
	uint32_t most = 0;

	for (size_t i = 0; i < HOST_COUNT(timeline); i++) {
		uint32_t matches =
			named ? strcmp(named, HEADERS_OF(timeline)[i].host) == 0
			      : binding__count_matches(&HOSTS_OF(timeline)[i], app->trace) * 2 +
					(i == hinted);

		ties = matches > most ? 0 : ties + (matches && matches == most);
		app->host = matches > most ? (uint16_t)i : app->host;
		most = MAX(most, matches);
	}
	if (named && !most)
		return log__fail(EINVAL, "--host: no recording is of a host named '%s'", named);
	if (ties && !named)
		return log__fail(
			EINVAL, "%s fits the tasks of %zu hosts equally; put --host NAME before it",
			path, ties + 1);
	return 0;
}

static int64_t offset_on(const struct host *host, const struct app_input *app, enum app_clock clock)
{
	int64_t to_timeline = clock == APP_CLOCK_REALTIME    ? host->clocks.from_realtime
			      : clock == APP_CLOCK_MONOTONIC ? host->clocks.from_monotonic
			      : host->first_part	     ? host->first_part->offset_ns
							     : 0;

	return app->input.shift_ns + (clock == APP_CLOCK_START
					      ? host->first_ts - app->trace->first_ts
					      : app->trace->base_ns + to_timeline);
}

static bool overlaps(const struct host *host, const struct app_input *app, int64_t offset,
		     int64_t margin)
{
	return (__int128)app->trace->first_ts + offset - margin <= host->last_ts &&
	       (__int128)app->trace->last_ts + offset + margin >= host->first_ts;
}

static int infer_clock(const struct host *host, const struct app_input *app,
		       enum app_clock *inferred)
{
	static const enum app_clock clocks[] = { APP_CLOCK_BOOTTIME, APP_CLOCK_MONOTONIC,
						 APP_CLOCK_REALTIME };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		int64_t offset = offset_on(host, app, clocks[i]);

		if (!overlaps(host, app, offset, 0))
			continue;
		if (*inferred && llabs(offset - offset_on(host, app, *inferred)) > SAME_READING_NS)
			return log__fail(EINVAL,
					 "%s fits the recording on both the %s and the %s clock; "
					 "say which with --clock before it",
					 app->input.path, app_clock_names[*inferred],
					 app_clock_names[clocks[i]]);
		*inferred = *inferred ? *inferred : clocks[i];
	}
	if (!*inferred)
		return log__fail(EINVAL,
				 "%s: on no clock do its times fall within the recording. Before "
				 "it, put --clock boottime, "
				 "monotonic or realtime, or --clock start to begin it with the "
				 "recording, and --time-unit if they "
				 "are not microseconds",
				 app->input.path);
	return 0;
}

static int place_on_recording(const struct timeline *timeline, struct app_input *app)
{
	enum app_clock clock = app->input.clock ? app->input.clock : app->trace->clock;
	const char *reason = app->input.clock ? "as given"
			     : clock	      ? "as its format says"
					      : "assumed, since only that fits";
	int error = choose_host(timeline, app);
	const struct host *host = &HOSTS_OF(timeline)[app->host];

	if (!error && !clock)
		error = infer_clock(host, app, &clock);
	if (error)
		return error;
	app->offset_ns = offset_on(host, app, clock);
	log__print("%s is %s. Clock: %s, %s. Host: %s, where %u of its processes and threads were "
		   "traced",
		   app->input.path, app->trace->format, app_clock_names[clock], reason,
		   HEADERS_OF(timeline)[app->host].host, binding__count_matches(host, app->trace));
	if (!overlaps(host, app, app->offset_ns, 0))
		log__warn("%s lies wholly outside the recording", app->input.path);
	return 0;
}

/* With no recording there is nothing to tell clocks apart by. */
static int place_alone(const struct timeline *timeline, struct app_input *app)
{
	const struct host *host = HOSTS_OF(timeline);
	bool is_first = app == APPS_OF(timeline),
	     at_start = app->input.clock == APP_CLOCK_START && !is_first;

	app->offset_ns = offset_on(host, app, at_start ? APP_CLOCK_START : APP_CLOCK_BOOTTIME);
	if (is_first || at_start)
		return 0;
	if (!app->input.clock && !overlaps(host, app, app->offset_ns, MAX_APP_DISTANCE_NS))
		return log__fail(EINVAL,
				 "%s is on another clock than %s, and no recording ties the two; "
				 "put --clock start before it",
				 app->input.path, APPS_OF(timeline)->input.path);
	log__print("%s is assumed to be on the clock of %s; if not, put --clock start or --shift "
		   "before it",
		   app->input.path, APPS_OF(timeline)->input.path);
	return 0;
}

/* Its phases count on every host. */
static int widen_hosts(struct timeline *timeline, const struct app_input *app)
{
	struct host *host = &HOSTS_OF(timeline)[app->host];
	__int128 first = (__int128)app->trace->first_ts + app->offset_ns;
	__int128 last = (__int128)app->trace->last_ts + app->offset_ns;

	if (first <= -MAX_APP_TIME_NS || last >= MAX_APP_TIME_NS)
		return log__fail(ERANGE, "%s: its times are out of range on that clock",
				 app->input.path);
	host->first_ts = MIN(host->first_ts, (int64_t)first);
	host->last_ts = MAX(host->last_ts, (int64_t)last);
	return 0;
}

static int add_nameless_host(struct timeline *timeline)
{
	struct host host = { .first_ts = INT64_MAX, .last_ts = INT64_MIN };
	struct trace_header header = { .host = "(imported)" };

	return buffer__append(&timeline->hosts, &host, sizeof(host)) ||
			       buffer__append(&timeline->headers, &header, sizeof(header))
		       ? log__out_of_memory()
		       : 0;
}

int placement__run(struct timeline *timeline)
{
	bool has_recording = PART_COUNT(timeline) > 0;
	int error = has_recording ? 0 : add_nameless_host(timeline);

	for (size_t i = 0; i < APP_COUNT(timeline) && has_recording && !error; i++)
		error = place_on_recording(timeline, &APPS_OF(timeline)[i]);
	for (size_t i = 0; i < APP_COUNT(timeline) && !error; i++) {
		struct app_input *app = &APPS_OF(timeline)[i];

		error = has_recording ? 0 : place_alone(timeline, app);
		if (!error)
			error = widen_hosts(timeline, app);
		if (!error)
			error = binding__bind(&HOSTS_OF(timeline)[app->host], app->trace);
	}
	return error;
}
