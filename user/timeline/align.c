#include "timeline/align.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"

/* Two recordings of a host that differ by less share a boot clock; the wall clock was adjusted. */
#define SAME_CLOCK_NS NS_PER_S
/* Room before the first event for what the writer and a cut put there. */
#define EARLIEST_NS ((int64_t)NS_PER_MS)
/* For the #2 after a host's name. */
#define NAME_SUFFIX_ROOM 16

/* Recordings stay in the order in which they were first named. */
static void group_pieces(struct piece *pieces, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct piece piece = pieces[i];
		size_t at = i;

		while (at && !piece__continues(&piece, &pieces[at - 1]))
			at--;
		if (!at)
			continue;
		while (at && piece__continues(&piece, &pieces[at - 1]) &&
		       pieces[at - 1].start_ns > piece.start_ns)
			at--;
		memmove(pieces + at + 1, pieces + at, (i - at) * sizeof(piece));
		pieces[at] = piece;
	}
}

static bool is_same_host(const struct trace_header *a, const struct trace_header *b)
{
	return a->pid_namespace == b->pid_namespace && strcmp(a->boot_id, b->boot_id) == 0 &&
	       strcmp(a->host, b->host) == 0;
}

static int find_host(struct plan *plan, struct piece *piece, size_t index)
{
	size_t host = 0;

	while (host < plan->hosts.count &&
	       !is_same_host(&plan->headers.items[host], &piece->headers[index]))
		host++;
	if (host == MAX_HOSTS)
		return log__fail(E2BIG, "%s: a trace holds %d hosts at most", piece->input.path,
				 MAX_HOSTS);
	piece->hosts[index] = (uint16_t)host;
	if (host == plan->hosts.count)
		return plan__add_host(plan, &piece->headers[index], piece);
	return 0;
}

static bool share_boot_clock(const struct piece *a, const struct piece *b)
{
	return llabs(a->clocks->from_realtime - b->clocks->from_realtime) < (int64_t)SAME_CLOCK_NS;
}

static int find_offset(const struct plan *plan, struct piece *piece)
{
	const struct piece *first = plan->pieces.items;
	const struct piece *sibling = plan->hosts.items[piece->hosts[0]].first_piece;

	piece->offset_ns = piece->input.shift_ns;
	if (piece == first)
		return 0;
	if (piece__continues(piece, piece - 1)) {
		piece->offset_ns = piece[-1].offset_ns;
		return 0;
	}
	if (!first->clocks->are_known || !piece->clocks->are_known)
		return log__fail(EINVAL,
				 "%s has no clock snapshot to line it up by; merge the files that "
				 "it was made from",
				 first->clocks->are_known ? piece->input.path : first->input.path);
	if (sibling != piece && share_boot_clock(sibling, piece))
		piece->offset_ns += sibling->offset_ns - sibling->input.shift_ns;
	else
		piece->offset_ns += first->clocks->from_realtime - piece->clocks->from_realtime;
	return 0;
}

static void join_host(struct plan *plan, const struct piece *piece, size_t index)
{
	struct host *host = &plan->hosts.items[piece->hosts[index]];
	const struct clock_offsets *clocks = &piece->clocks[index];

	if (plan__begins_recording(plan, piece))
		host->recordings++;
	host->first_ts =
		MIN(host->first_ts, (int64_t)piece->headers[index].start_ns + piece->offset_ns);
	if (!host->clocks.are_known)
		host->clocks = (struct clock_offsets){ clocks->are_known,
						       clocks->from_monotonic + piece->offset_ns,
						       clocks->from_realtime + piece->offset_ns };
}

int align__pieces(struct plan *plan)
{
	int error = 0;

	group_pieces(plan->pieces.items, plan->pieces.count);
	for (size_t i = 0; i < plan->pieces.count && !error; i++) {
		struct piece *piece = &plan->pieces.items[i];

		for (size_t host = 0; host < piece->headers->host_count && !error; host++)
			error = find_host(plan, piece, host);
		if (!error)
			error = find_offset(plan, piece);
		for (size_t host = 0; host < piece->headers->host_count && !error; host++)
			join_host(plan, piece, host);
	}
	return error;
}

/* Containers and ranks may share a name. */
static void tell_names_apart(struct trace_header *headers, size_t count)
{
	for (size_t i = count; i-- > 1;) {
		char name[sizeof(headers->host) - NAME_SUFFIX_ROOM];
		size_t namesakes = 0;

		for (size_t j = 0; j < i; j++)
			if (strcmp(headers[i].host, headers[j].host) == 0)
				namesakes++;
		text__clean_into(name, sizeof(name), headers[i].host);
		if (namesakes)
			snprintf(headers[i].host, sizeof(headers[i].host), "%s#%u", name,
				 (unsigned int)namesakes + 1);
	}
}

static bool is_one_unmoved_recording(const struct plan *plan)
{
	const struct piece *first = plan->pieces.items;

	if (!plan->pieces.count || plan->apps.count)
		return false;
	return piece__continues(vector__last(&plan->pieces), first) && !first->offset_ns;
}

/* A copy of one recording keeps its identity, so that its pieces still join without repeats. */
static void complete_headers(struct plan *plan, int64_t move)
{
	bool is_copy = is_one_unmoved_recording(plan);
	struct trace_header *headers = plan->headers.items;

	for (size_t i = 0; i < plan->hosts.count; i++) {
		const struct host *host = &plan->hosts.items[i];
		int64_t from_realtime = host->clocks.from_realtime + move;
		uint64_t recording_id = headers[i].recording_id;

		trace_header__renew(&headers[i]);
		headers[i].host_count = plan->hosts.count;
		headers[i].start_ns = (uint64_t)(host->first_ts + move);
		headers[i].boot_realtime_ns = (uint64_t)-from_realtime;
		if (is_copy)
			headers[i].recording_id = recording_id;
		else
			headers[i].resumes_ns = 0;
	}
	tell_names_apart(headers, plan->hosts.count);
}

int align__finish(struct plan *plan)
{
	int64_t earliest = INT64_MAX, move;

	if (!plan->hosts.count)
		return log__fail(EINVAL, "there is no trace with any event among the inputs");
	vector__for_each (&plan->hosts, host)
		earliest = MIN(earliest, host->first_ts);
	move = earliest < 0 ? EARLIEST_NS - earliest : 0;
	vector__for_each (&plan->pieces, piece)
		piece->offset_ns += move;
	vector__for_each (&plan->apps, app)
		app->offset_ns += move;
	complete_headers(plan, move);
	return 0;
}
