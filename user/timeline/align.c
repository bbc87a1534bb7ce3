/* Puts the recordings on one clock: the boot clock of the first. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "timeline/plan.h"

/* Within this, two recordings of one host share their boot clock, and it is the wall clock that
 * moved. */
#define SAME_CLOCK_NS NS_PER_S
/* Room before the first event for what the writer and a cut put there. */
#define EARLIEST_NS ((int64_t)NS_PER_MS)

/* Recordings stay in the order in which they were first named. */
static void group_parts(struct part *parts, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct part part = parts[i];
		size_t at = i;

		while (at && !part__continues(&part, &parts[at - 1]))
			at--;
		if (!at)
			continue;
		while (at && part__continues(&part, &parts[at - 1]) &&
		       parts[at - 1].start_ns > part.start_ns)
			at--;
		memmove(parts + at + 1, parts + at, (i - at) * sizeof(part));
		parts[at] = part;
	}
}

static bool is_same_host(const struct trace_header *a, const struct trace_header *b)
{
	return a->pid_namespace == b->pid_namespace && strcmp(a->boot_id, b->boot_id) == 0 &&
	       strcmp(a->host, b->host) == 0;
}

static int find_host(struct timeline *timeline, struct part *part, size_t index)
{
	struct host added = { .first_part = part, .first_ts = INT64_MAX, .last_ts = INT64_MIN };
	size_t host = 0;

	while (host < HOST_COUNT(timeline) &&
	       !is_same_host(&HEADERS_OF(timeline)[host], &part->headers[index]))
		host++;
	if (host == MAX_HOSTS)
		return log__fail(E2BIG, "%s: a trace holds %d hosts at most", part->input.path,
				 MAX_HOSTS);
	part->hosts[index] = (uint16_t)host;
	if (host == HOST_COUNT(timeline) &&
	    (buffer__append(&timeline->hosts, &added, sizeof(added)) ||
	     buffer__append(&timeline->headers, &part->headers[index],
			    sizeof(struct trace_header))))
		return log__out_of_memory();
	return 0;
}

static int find_offset(const struct timeline *timeline, struct part *part)
{
	const struct part *first = PARTS_OF(timeline);
	const struct part *sibling = HOSTS_OF(timeline)[part->hosts[0]].first_part;

	part->offset_ns = part->input.shift_ns;
	if (part == first)
		return 0;
	if (part__continues(part, part - 1)) {
		part->offset_ns = part[-1].offset_ns;
		return 0;
	}
	if (!first->clocks->are_known || !part->clocks->are_known)
		return log__fail(EINVAL,
				 "%s has no clock snapshot to line it up by; merge the files that "
				 "it was made from",
				 first->clocks->are_known ? part->input.path : first->input.path);
	if (sibling != part && llabs(sibling->clocks->from_realtime - part->clocks->from_realtime) <
				       (int64_t)SAME_CLOCK_NS)
		part->offset_ns += sibling->offset_ns - sibling->input.shift_ns;
	else
		part->offset_ns += first->clocks->from_realtime - part->clocks->from_realtime;
	return 0;
}

static void join_host(struct timeline *timeline, const struct part *part, size_t index)
{
	struct host *host = &HOSTS_OF(timeline)[part->hosts[index]];
	const struct clock_offsets *clocks = &part->clocks[index];

	host->recordings += part == PARTS_OF(timeline) || !part__continues(part, part - 1);
	host->first_ts =
		MIN(host->first_ts, (int64_t)part->headers[index].start_ns + part->offset_ns);
	if (!host->clocks.are_known)
		host->clocks = (struct clock_offsets){ clocks->are_known,
						       clocks->from_monotonic + part->offset_ns,
						       clocks->from_realtime + part->offset_ns };
}

int align__parts(struct timeline *timeline)
{
	int error = 0;

	group_parts(PARTS_OF(timeline), PART_COUNT(timeline));
	for (size_t i = 0; i < PART_COUNT(timeline) && !error; i++) {
		struct part *part = &PARTS_OF(timeline)[i];

		for (size_t host = 0; host < part->headers->host_count && !error; host++)
			error = find_host(timeline, part, host);
		if (!error)
			error = find_offset(timeline, part);
		for (size_t host = 0; host < part->headers->host_count && !error; host++)
			join_host(timeline, part, host);
	}
	return error;
}

/* Containers and ranks may share a name. */
static void tell_names_apart(struct trace_header *headers, size_t count)
{
	for (size_t i = count; i-- > 1;) {
		char name[sizeof(headers->host) - 16];
		size_t namesakes = 0;

		for (size_t j = 0; j < i; j++)
			namesakes += strcmp(headers[i].host, headers[j].host) == 0;
		text__clean_into(name, sizeof(name), headers[i].host);
		if (namesakes)
			snprintf(headers[i].host, sizeof(headers[i].host), "%s#%u", name,
				 (unsigned int)namesakes + 1);
	}
}

/* A copy of one recording keeps its identity, so that its pieces still join without repeats. */
static void complete_headers(struct timeline *timeline, int64_t move)
{
	const struct part *first = PARTS_OF(timeline);
	bool is_copy = first && !APP_COUNT(timeline) &&
		       part__continues(first + PART_COUNT(timeline) - 1, first) &&
		       !first->offset_ns;
	struct trace_header *headers = HEADERS_OF(timeline);

	for (size_t i = 0; i < HOST_COUNT(timeline); i++) {
		uint64_t recording_id = headers[i].recording_id;

		trace_header__renew(&headers[i]);
		headers[i].host_count = HOST_COUNT(timeline);
		headers[i].start_ns = (uint64_t)(HOSTS_OF(timeline)[i].first_ts + move);
		headers[i].boot_realtime_ns =
			(uint64_t) - (HOSTS_OF(timeline)[i].clocks.from_realtime + move);
		if (is_copy)
			headers[i].recording_id = recording_id;
		else
			headers[i].resumes_ns = 0;
	}
	tell_names_apart(headers, HOST_COUNT(timeline));
}

int align__finish(struct timeline *timeline)
{
	int64_t earliest = INT64_MAX, move;

	if (!HOST_COUNT(timeline))
		return log__fail(EINVAL, "there is no trace with any event among the inputs");
	for (size_t i = 0; i < HOST_COUNT(timeline); i++)
		earliest = MIN(earliest, HOSTS_OF(timeline)[i].first_ts);
	move = earliest < 0 ? EARLIEST_NS - earliest : 0;
	for (size_t i = 0; i < PART_COUNT(timeline); i++)
		PARTS_OF(timeline)[i].offset_ns += move;
	for (size_t i = 0; i < APP_COUNT(timeline); i++)
		APPS_OF(timeline)[i].offset_ns += move;
	complete_headers(timeline, move);
	return 0;
}
