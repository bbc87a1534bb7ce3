#include "timeline/placement.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "timeline/binding.h"

/* The boot and monotonic clocks are one, until the machine is suspended. */
#define SAME_READING_NS ((int64_t)(100 * NS_PER_US))
/* Traces further apart than this cannot be on one clock. */
#define MAX_APP_DISTANCE_NS ((int64_t)(NS_PER_S * 3600 * 24 * 30))

/* The longest wins, so that node10.json is not from node1. A tie gives the count of hosts. */
static size_t host_in_file_name(const struct plan *plan, const char *path)
{
	size_t best = plan->hosts.count, best_length = 0;

	for (size_t i = 0; i < plan->hosts.count; i++) {
		const char *name = plan->headers.items[i].host;

		if (strstr(path, name) && strlen(name) >= best_length) {
			best = strlen(name) > best_length ? i : plan->hosts.count;
			best_length = strlen(name);
		}
	}
	return best;
}

/* A name in the path counts for less than one task, so it only breaks ties. */
static uint32_t score_host(const struct plan *plan, const struct app_input *app, size_t host,
			   size_t hinted)
{
	uint32_t score;

	if (app->input.host)
		return strcmp(app->input.host, plan->headers.items[host].host) == 0 ? 1 : 0;
	score = 2 * binding__count_matches(&plan->hosts.items[host], app->trace);
	return host == hinted ? score + 1 : score;
}

static int choose_host(const struct plan *plan, struct app_input *app)
{
	const char *path = app->input.path, *named = app->input.host;
	size_t hinted = host_in_file_name(plan, path), ties = 0;
	uint32_t best = 0;

	for (size_t i = 0; i < plan->hosts.count; i++) {
		uint32_t score = score_host(plan, app, i, hinted);

		if (score > best) {
			best = score;
			ties = 0;
			app->host = (uint16_t)i;
		} else if (score && score == best) {
			ties++;
		}
	}
	if (named && !best)
		return log__fail(EINVAL, "--host: no recording is of a host named '%s'", named);
	if (ties && !named)
		return log__fail(
			EINVAL, "%s fits the tasks of %zu hosts equally; put --host NAME before it",
			path, ties + 1);
	return 0;
}

static int64_t clock_to_timeline(const struct host *host, enum app_clock clock)
{
	if (clock == APP_CLOCK_REALTIME)
		return host->clocks.from_realtime;
	if (clock == APP_CLOCK_MONOTONIC)
		return host->clocks.from_monotonic;
	return host->first_piece ? host->first_piece->offset_ns : 0;
}

static int64_t offset_on(const struct host *host, const struct app_input *app, enum app_clock clock)
{
	if (clock == APP_CLOCK_START)
		return app->input.shift_ns + (host->first_ts - app->trace->first_ts);
	return app->input.shift_ns + (app->trace->base_ns + clock_to_timeline(host, clock));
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
		if (!*inferred)
			*inferred = clocks[i];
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

static const char *reason_for_clock(const struct app_input *app)
{
	if (app->input.clock)
		return "as given";
	return app->trace->clock ? "as its format says" : "assumed, since only that fits";
}

static int place_on_recording(const struct plan *plan, struct app_input *app)
{
	enum app_clock clock = app->input.clock ? app->input.clock : app->trace->clock;
	int error = choose_host(plan, app);
	const struct host *host = &plan->hosts.items[app->host];

	if (!error && !clock)
		error = infer_clock(host, app, &clock);
	if (error)
		return error;
	app->offset_ns = offset_on(host, app, clock);
	log__print("%s is %s. Clock: %s, %s. Host: %s, where %u of its processes and threads were "
		   "traced",
		   app->input.path, app->trace->format, app_clock_names[clock],
		   reason_for_clock(app), plan->headers.items[app->host].host,
		   binding__count_matches(host, app->trace));
	if (!overlaps(host, app, app->offset_ns, 0))
		log__warn("%s lies wholly outside the recording", app->input.path);
	return 0;
}

/* With no recording there is nothing to tell clocks apart by. */
static int place_alone(const struct plan *plan, struct app_input *app)
{
	const struct host *host = plan->hosts.items;
	bool is_first = app == plan->apps.items;
	bool at_start = app->input.clock == APP_CLOCK_START && !is_first;

	app->offset_ns = offset_on(host, app, at_start ? APP_CLOCK_START : APP_CLOCK_BOOTTIME);
	if (is_first || at_start)
		return 0;
	if (!app->input.clock && !overlaps(host, app, app->offset_ns, MAX_APP_DISTANCE_NS))
		return log__fail(EINVAL,
				 "%s is on another clock than %s, and no recording ties the two; "
				 "put --clock start before it",
				 app->input.path, plan->apps.items->input.path);
	log__print("%s is assumed to be on the clock of %s; if not, put --clock start or --shift "
		   "before it",
		   app->input.path, plan->apps.items->input.path);
	return 0;
}

/* The host's time has to take in the app's, which may reach beyond the recording. */
static int widen_host(struct plan *plan, const struct app_input *app)
{
	struct host *host = &plan->hosts.items[app->host];
	__int128 first = (__int128)app->trace->first_ts + app->offset_ns;
	__int128 last = (__int128)app->trace->last_ts + app->offset_ns;

	if (first <= -MAX_APP_TIME_NS || last >= MAX_APP_TIME_NS)
		return log__fail(ERANGE, "%s: its times are out of range on that clock",
				 app->input.path);
	host->first_ts = MIN(host->first_ts, (int64_t)first);
	host->last_ts = MAX(host->last_ts, (int64_t)last);
	return 0;
}

int placement__run(struct plan *plan)
{
	static const struct trace_header nameless = { .host = "(imported)" };
	bool has_recording = plan->pieces.count > 0;
	int error = has_recording ? 0 : plan__add_host(plan, &nameless, NULL);

	for (size_t i = 0; i < plan->apps.count && has_recording && !error; i++)
		error = place_on_recording(plan, &plan->apps.items[i]);
	for (size_t i = 0; i < plan->apps.count && !error; i++) {
		struct app_input *app = &plan->apps.items[i];

		error = has_recording ? 0 : place_alone(plan, app);
		if (!error)
			error = widen_host(plan, app);
		if (!error)
			error = binding__bind(&plan->hosts.items[app->host], app->trace);
	}
	return error;
}
