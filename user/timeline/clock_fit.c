#include "timeline/clock_fit.h"

#include "base/log.h"
#include "base/units.h"
#include "model/message.h"

#define UNBOUNDED INT64_MAX
#define MAX_ROUNDS 256
#define FIRST_SLACK_NS 1000

struct noted_message {
	struct message message;
	int64_t ts;
	uint16_t host;
};

/* The shortest time from a send to its read. It is negative if the clocks are too far apart. */
struct bound {
	uint16_t from, to;
	int64_t ns;
};

struct fitted_host {
	uint16_t group; /* the first of the hosts that move together, since one file has them */
	/* These are of a group. The first two bound its move, given that of its root. */
	int64_t most_ns, minus_least_ns, move_ns;
	bool is_placed;
};

struct fit {
	struct idmap bounds;
	struct fitted_host *hosts;
	size_t count;
	int64_t slack_ns; /* added to every bound, where clocks drift and no offset meets all */
};

bool clock_fit__applies(const struct plan *plan)
{
	size_t count = 0;

	vector__for_each (&plan->headers, header)
		count += trace_header__option(header, "--events tcp") != NULL;
	return count > 1 && plan->pieces.count > 1;
}

int clock_fit__note(struct sorter *messages, uint16_t host, int64_t ts, const struct event *event)
{
	struct noted_message noted = { .ts = ts, .host = host };
	const struct message *message = &noted.message;
	void *record;
	int error;

	if (!message__read(event, &noted.message))
		return 0;
	error = sorter__add(messages,
			    (struct sort_key){ (int64_t)message->stream, (int64_t)message->offset,
					       !message->is_sent },
			    sizeof(noted), &record);
	if (!error)
		memcpy(record, &noted, sizeof(noted));
	return error;
}

static void group_hosts(struct fit *fit, const struct plan *plan)
{
	for (size_t i = 0; i < fit->count; i++)
		fit->hosts[i].group = (uint16_t)i;
	vector__for_each (&plan->pieces, piece) {
		for (size_t i = 1; i < piece->headers->host_count; i++) {
			uint16_t a = fit->hosts[piece->hosts[0]].group;
			uint16_t b = fit->hosts[piece->hosts[i]].group;

			for (size_t host = 0; host < fit->count && a != b; host++)
				if (fit->hosts[host].group == MAX(a, b))
					fit->hosts[host].group = MIN(a, b);
		}
	}
}

static int add_bound(struct fit *fit, const struct noted_message *send,
		     const struct noted_message *read)
{
	struct bound found = { fit->hosts[send->host].group, fit->hosts[read->host].group,
			       read->ts - send->ts };
	uint64_t key = (uint64_t)found.from * MAX_HOSTS + found.to;
	struct bound *bound = idmap__get(&fit->bounds, key);

	if (found.from == found.to || (bound && bound->ns <= found.ns))
		return 0;
	if (!bound)
		bound = idmap__put_new(&fit->bounds, key, sizeof(*bound));
	if (!bound)
		return log__out_of_memory();
	*bound = found;
	return 0;
}

static int find_bounds(struct fit *fit, struct sorter *messages)
{
	struct noted_message send = { 0 };
	int result = sorter__rewind(messages);
	const void *record;

	while (!result && (result = sorter__next(messages, &record)) > 0) {
		const struct noted_message *noted = record;

		result = 0;
		if (noted->message.is_sent)
			send = *noted;
		else if (noted->message.stream == send.message.stream &&
			 noted->message.offset < send.message.offset + send.message.bytes)
			result = add_bound(fit, &send, noted);
	}
	return result;
}

static bool lower(int64_t *value, int64_t base, int64_t step)
{
	if (base == UNBOUNDED || base + step >= *value || base + step < -(int64_t)MAX_TIME_NS)
		return false;
	*value = base + step;
	return true;
}

/* A bound asks that move[from] <= move[to] + ns, so shortest paths give each group's range. */
static bool tighten_ranges(struct fit *fit)
{
	const struct bound *bound;
	bool has_changed = false;

	idmap__for_each (&fit->bounds, bound) {
		struct fitted_host *from = &fit->hosts[bound->from], *to = &fit->hosts[bound->to];

		has_changed |= lower(&from->most_ns, to->most_ns, bound->ns + fit->slack_ns);
		has_changed |=
			lower(&to->minus_least_ns, from->minus_least_ns, bound->ns + fit->slack_ns);
	}
	return has_changed;
}

static bool meet_bounds(struct fit *fit)
{
	const struct bound *bound;
	bool has_changed = false;

	idmap__for_each (&fit->bounds, bound)
		has_changed |= lower(&fit->hosts[bound->from].move_ns,
				     fit->hosts[bound->to].move_ns, bound->ns + fit->slack_ns);
	return has_changed;
}

static bool settles(struct fit *fit, bool (*improve)(struct fit *fit))
{
	for (size_t round = 0; round <= MIN(fit->count, MAX_ROUNDS); round++)
		if (!improve(fit))
			return true;
	return false;
}

/* Puts each group that talks both ways with the root, directly or not, in the middle of its range.
 */
static bool centre_on(struct fit *fit, size_t root)
{
	for (size_t i = 0; i < fit->count; i++)
		fit->hosts[i].most_ns = fit->hosts[i].minus_least_ns = i == root ? 0 : UNBOUNDED;
	if (!settles(fit, tighten_ranges))
		return false;
	for (struct fitted_host *host = fit->hosts; host < fit->hosts + fit->count; host++) {
		if (host->most_ns == UNBOUNDED || host->minus_least_ns == UNBOUNDED)
			continue;
		host->move_ns = host->most_ns / 2 - host->minus_least_ns / 2;
		host->is_placed = true;
	}
	return true;
}

static bool solve(struct fit *fit)
{
	for (size_t i = 0; i < fit->count; i++)
		fit->hosts[i].is_placed = false;
	for (size_t root = 0; root < fit->count; root++)
		if (!fit->hosts[root].is_placed && !centre_on(fit, root))
			return false;
	return settles(fit, meet_bounds);
}

static bool is_violated(const struct fit *fit)
{
	const struct bound *bound;

	idmap__for_each (&fit->bounds, bound)
		if (bound->ns < 0)
			return true;
	return false;
}

/* The first host stays where it is. */
static int64_t move_of(const struct fit *fit, size_t host)
{
	return fit->hosts[fit->hosts[host].group].move_ns - fit->hosts[0].move_ns;
}

/* The tightest pair of bounds that a group has with another; UNBOUNDED if it has none. */
static int64_t error_of(const struct fit *fit, uint16_t group)
{
	const struct bound *bound;
	int64_t error_ns = UNBOUNDED;

	idmap__for_each (&fit->bounds, bound) {
		const struct bound *back =
			idmap__get(&fit->bounds, (uint64_t)bound->to * MAX_HOSTS + bound->from);
		int64_t moved = move_of(fit, bound->to) - move_of(fit, bound->from);

		if (bound->from == group && back)
			error_ns = MIN(error_ns,
				       MAX(llabs(bound->ns + moved), llabs(back->ns - moved)));
	}
	return error_ns;
}

static void move_host(const struct fit *fit, struct plan *plan, size_t index)
{
	struct host *host = &plan->hosts.items[index];
	int64_t ns = move_of(fit, index),
		error_ns = ns ? error_of(fit, fit->hosts[index].group) : 0;

	if (!ns)
		return;
	host->first_ts += ns;
	host->last_ts += ns;
	host->clocks.from_monotonic += ns;
	host->clocks.from_realtime += ns;
	log__warn("%s was moved %s %s, so that no message arrives before it left; the error left "
		  "is %s%s",
		  plan->headers.items[index].host, units__time((uint64_t)llabs(ns)).text,
		  ns < 0 ? "earlier" : "later", error_ns == UNBOUNDED ? "" : "at most ",
		  error_ns == UNBOUNDED ? "unknown" : units__time((uint64_t)error_ns).text);
}

int clock_fit__apply(struct plan *plan, struct sorter *messages)
{
	AUTO_FREE struct fitted_host *hosts = calloc(plan->hosts.count, sizeof(*hosts));
	struct fit fit = { .hosts = hosts, .count = plan->hosts.count };
	int error;

	if (!hosts)
		return log__out_of_memory();
	group_hosts(&fit, plan);
	error = find_bounds(&fit, messages);
	if (!error && is_violated(&fit)) {
		while (!solve(&fit) && fit.slack_ns < (int64_t)MAX_TIME_NS / 2)
			fit.slack_ns = MAX(2 * fit.slack_ns, FIRST_SLACK_NS);
		for (size_t i = 0; i < fit.count; i++)
			move_host(&fit, plan, i);
		vector__for_each (&plan->pieces, piece)
			piece->offset_ns += move_of(&fit, piece->hosts[0]);
	}
	if (fit.slack_ns)
		log__warn("the hosts' clocks drift, so some messages still arrive up to %s before "
			  "they "
			  "left, and no path crosses those; merge shorter pieces",
			  units__time((uint64_t)fit.slack_ns).text);
	idmap__clear(&fit.bounds, free);
	return error;
}
