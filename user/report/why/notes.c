#include "report/why/notes.h"

#include <inttypes.h>

#include "base/units.h"
#include "report/caveats.h"

#define FIRST_FORMAT_WITH_RESOURCES 3

uint64_t why_notes__clock_error(const struct path_survey *survey, const struct host_link *link)
{
	const struct host_link *back =
		idmap__get(&survey->links, (uint64_t)link->to * MAX_HOSTS + link->from);

	return back ? MAX(link->fastest_ns, back->fastest_ns) : UINT64_MAX;
}

static void say_of_hosts(struct json *json, const struct path_survey *survey)
{
	size_t host_count = survey->graph->host_count, with_tcp = 0;
	const struct host_link *link;
	uint64_t error_ns = 0;
	bool has_one_way = false;

	for (size_t i = 0; i < host_count; i++)
		with_tcp += trace_header__option(&survey->headers[i], "--events tcp") != NULL;
	if (host_count > 1 && with_tcp < host_count)
		caveats__say(json, "Note",
			     "the path crosses only between hosts that were recorded with "
			     "--events tcp, as %zu of these %zu were.",
			     with_tcp, host_count);
	idmap__for_each (&survey->links, link) {
		uint64_t ns = link->from == link->to ? 0 : why_notes__clock_error(survey, link);

		has_one_way |= ns == UINT64_MAX;
		error_ns = ns == UINT64_MAX ? error_ns : MAX(error_ns, ns);
	}
	if (survey->unmatched_reads && with_tcp == host_count)
		caveats__say(json, "Note",
			     "%s reads have no sender in this trace, so the path stays at their "
			     "sockets. Record each peer with --events tcp, and merge.",
			     units__count(survey->unmatched_reads).text);
	if (error_ns)
		caveats__say(json, "Note", "by their messages, the hosts' clocks agree within %s.",
			     units__time(error_ns).text);
	if (has_one_way)
		caveats__say(json, "Note",
			     "between some hosts messages went only one way, so the network's time "
			     "there includes an unknown error of their clocks.");
}

static void say_of_trace(struct json *json, const struct path_survey *survey)
{
	bool mistakes_wakers = false;

	if (!survey->has_sched)
		caveats__say(json, "WARNING",
			     "the trace has no scheduling events, so no path can be followed; "
			     "`weft record` has them unless --sched none is given.");
	else if (survey->headers->format_version < FIRST_FORMAT_WITH_RESOURCES)
		caveats__say(
			json, "WARNING",
			"the trace has format %" PRIu64 ", which does not say what a wait was for. "
			"Resources have no names, the path ends at sockets, and locks are told "
			"from conditions by their timing.",
			survey->headers->format_version);
	if (survey->graph->has_gaps)
		caveats__say(json, "WARNING",
			     "events were lost; time in the gaps is unknown, and `weft report` "
			     "counts them.");
	if (!survey->is_complete || survey->damaged_chunks)
		caveats__say(json, "WARNING", "the trace is %s; this covers its whole chunks.",
			     survey->is_complete ? "damaged" : "cut short");
	for (size_t i = 0; i < survey->graph->host_count; i++)
		mistakes_wakers |= survey->headers[i].mistakes_wakers != 0;
	if (mistakes_wakers && survey->has_sched)
		caveats__say(
			json, "WARNING",
			"the kernel cannot tell an interrupt's wake-up from a thread's, so the "
			"path follows only mutexes, file locks, pipes, joins and children.");
	caveats__say_omitted(json, survey->omitted);
}

static void say_of_subjects(struct json *json, const struct explanation *explanation)
{
	const struct path_survey *survey = explanation->survey;

	if (survey->lacks_command && explanation->summary.count)
		caveats__say(
			json, "Note",
			"the trace has no COMMAND, so this is the thread that ran most; choose "
			"with --phase, --span, --syscall or --tid.");
	if (explanation->unanchored_count)
		caveats__say(
			json, "Note",
			"no traced thread ends %s of these, so their paths are unknown; --tid with "
			"--from and --to explains a thread in that time.",
			units__count(explanation->unanchored_count).text);
	if (explanation->unfinished_count)
		caveats__say(json, "Note",
			     "%s of these never ended, and count as far as they were seen.",
			     units__count(explanation->unfinished_count).text);
	if (explanation->began_earlier_count)
		caveats__say(json, "Note",
			     "%s of these began before the trace, and count from its start.",
			     units__count(explanation->began_earlier_count).text);
	if (survey->unfinished_operations)
		caveats__say(json, "Note", "operations that were never done are left out: %s.",
			     units__count(survey->unfinished_operations).text);
	if (survey->has_goroutines)
		caveats__say(
			json, "Note",
			"the path follows threads, so while a goroutine is parked it shows what "
			"its last thread did for others.");
	if (explanation->tally.wakers.left_out)
		caveats__say(json, "Note", "the table of wakers is full, and lacks %s waits.",
			     units__count(explanation->tally.wakers.left_out).text);
	if (explanation->tally.folded_ns)
		caveats__say(json, "Note",
			     "%s of the path, in many small pieces, is counted only by program.",
			     units__time(explanation->tally.folded_ns).text);
}

/* Where the path is likely to have missed an edge. */
static void say_of_blind_spots(struct json *json, const struct explanation *explanation)
{
	const struct path_survey *survey = explanation->survey;
	const struct split *time = &explanation->summary.time;
	bool has_event_loop = false;

	vector__for_each (&explanation->tables.threads.rows, thread)
		has_event_loop |= graph__thread(survey->graph, thread->id).serves_many;
	if (has_event_loop)
		caveats__say(
			json, "Note",
			"the path passes an event loop with several requests under way. They are "
			"told apart by their times, so it may show another's work.");
	if (survey->has_several_ranks &&
	    time->ns[PART_RUNNING] + time->ns[PART_RUNNABLE] > split__total(time) / 2)
		caveats__say(json, "Note",
			     "a rank that spins while it waits, as under MPI, shows as running. "
			     "Spans around the work or the barrier find the late one.");
}

void why_notes__warn(struct json *json, const struct explanation *explanation)
{
	say_of_trace(json, explanation->survey);
	caveats__say_of_functions(json, &explanation->tally.functions);
}

void why_notes__say(struct json *json, const struct explanation *explanation)
{
	say_of_subjects(json, explanation);
	say_of_blind_spots(json, explanation);
	say_of_hosts(json, explanation->survey);
}
