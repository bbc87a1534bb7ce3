#include "analysis/path/stragglers.h"

#include "analysis/path/rules.h"
#include "analysis/path/tally.h"

#define MAX_NAMES_SHOWN 20
/* Of a round's mean length. Ranks that arrive closer together have no straggler. */
#define NOTABLE_PERCENT 5
#define HOST_AS_RANK (1ULL << 32)
#define NO_RANK UINT64_MAX

struct arrival {
	uint64_t rank, round;
	struct path_subject subject;
	uint64_t done_ns; /* its end, less the time for which it waited for the others */
};

struct name_counts {
	uint64_t ranks, instances, most;
};

struct search {
	struct path_survey *survey;
	struct graph *graph;
	bool has_ranks;
	struct idmap counts, counts_by_rank;
	struct sorter arrivals;
	VECTOR(struct arrival) round;
	struct straggling current;
	uint64_t current_ns;  /* the sum of its rounds' mean lengths */
	struct row_file late; /* of arrivals, whose subjects are the stretches to explain */
};

static uint64_t rank_of(const struct search *search, uint32_t thread)
{
	struct graph_process process =
		graph__process(search->graph, graph__thread(search->graph, thread).process);

	if (!search->has_ranks)
		return thread ? HOST_AS_RANK + process.host : NO_RANK;
	return process.rank.is_known ? process.rank.number : NO_RANK;
}

static bool read_arrival(struct search *search, uint64_t index, struct arrival *arrival)
{
	struct path_subject *subject = &arrival->subject;

	graph__check(search->graph, row_file__get(&search->survey->subjects, index, subject));
	if ((subject->kind != SUBJECT_PHASE && subject->kind != SUBJECT_SPAN) ||
	    subject->is_unfinished || search->graph->error)
		return false;
	arrival->rank = rank_of(search, subject->thread);
	return arrival->rank != NO_RANK;
}

/* Counts one more of this name and rank, and gives how many came before. */
static uint64_t count(struct search *search, const struct arrival *arrival)
{
	uint64_t key = arrival->rank * MAX_NAMES + arrival->subject.name->id;
	uintptr_t earlier = (uintptr_t)idmap__get(&search->counts_by_rank, key);

	graph__check_memory(search->graph,
			    idmap__put(&search->counts_by_rank, key, (void *)(earlier + 1)));
	return earlier;
}

static void count_names(struct search *search)
{
	struct arrival arrival;

	for (uint64_t index = 0; index < search->survey->subjects.count; index++) {
		struct name_counts *counts;
		uint64_t earlier;

		if (!read_arrival(search, index, &arrival))
			continue;
		counts = idmap__get(&search->counts, arrival.subject.name->id);
		if (!counts)
			counts = idmap__put_new(&search->counts, arrival.subject.name->id,
						sizeof(*counts));
		graph__check_memory(search->graph, !counts);
		if (!counts)
			return;
		earlier = count(search, &arrival);
		counts->ranks += !earlier;
		counts->instances++;
		counts->most = MAX(counts->most, earlier + 1);
	}
	idmap__clear(&search->counts_by_rank, NULL);
}

/* If every rank has as many, the nth ones make a round. Otherwise those that overlap do. */
static void sort_into_rounds(struct search *search)
{
	struct arrival arrival;

	for (uint64_t index = 0; index < search->survey->subjects.count; index++) {
		const struct name_counts *counts;
		void *record = NULL;

		if (!read_arrival(search, index, &arrival))
			continue;
		counts = idmap__get(&search->counts, arrival.subject.name->id);
		if (!counts || counts->ranks < 2)
			continue;
		arrival.round = counts->instances == counts->ranks * counts->most
					? count(search, &arrival) + 1
					: 0;
		graph__check(search->graph,
			     sorter__add(&search->arrivals,
					 (struct sort_key){ arrival.subject.name->id,
							    (int64_t)arrival.round,
							    (int64_t)arrival.subject.start_ns },
					 sizeof(arrival), &record));
		if (!search->graph->error)
			memcpy(record, &arrival, sizeof(arrival));
	}
}

struct waiting {
	const struct search *search;
	uint64_t rank, ns;
};

static void add_waiting(void *context, const struct path_segment *segment)
{
	struct waiting *waiting = context;
	uint64_t rank = rank_of(waiting->search, segment->thread);
	union resource_space space;

	if ((rank != waiting->rank && rank != NO_RANK) ||
	    rules__is_peer(graph__resource(waiting->search->graph, segment->resource, &space)))
		waiting->ns += segment->range.end_ns - segment->range.start_ns;
}

static uint64_t start_of(const struct arrival *arrival)
{
	return arrival->subject.start_ns;
}

static uint64_t done_of(const struct arrival *arrival)
{
	return arrival->done_ns;
}

struct spread {
	const struct arrival *last;
	uint64_t first_ns, last_ns, mean_lead_ns;
};

static struct spread spread_of(const struct search *search,
			       uint64_t (*when)(const struct arrival *))
{
	struct spread spread = { search->round.items, UINT64_MAX, 0, 0 };

	vector__for_each (&search->round, arrival) {
		spread.first_ns = MIN(spread.first_ns, when(arrival));
		if (when(arrival) > when(spread.last))
			spread.last = arrival;
	}
	spread.last_ns = when(spread.last);
	vector__for_each (&search->round, arrival)
		spread.mean_lead_ns += (spread.last_ns - when(arrival)) / (search->round.count - 1);
	return spread;
}

/* NULL if out of memory. */
static struct late_rank *need_rank(struct search *search, const struct arrival *arrival)
{
	struct late_rank wanted = { .rank = { search->has_ranks,
					      search->has_ranks ? (uint32_t)arrival->rank : 0 },
				    .host = arrival->subject.host };
	uintptr_t place = (uintptr_t)idmap__get(&search->counts_by_rank, arrival->rank);

	if (!place) {
		place = search->current.ranks.count + 1;
		graph__check_memory(
			search->graph,
			vector__append(&search->current.ranks, wanted) ||
				idmap__put(&search->counts_by_rank, arrival->rank, (void *)place));
	}
	return search->graph->error ? NULL : &search->current.ranks.items[place - 1];
}

static void blame(struct search *search, const struct spread *spread)
{
	struct late_rank *rank = need_rank(search, spread->last);
	struct arrival late = *spread->last;
	struct path_subject *subject = &late.subject;

	if (!rank)
		return;
	rank->times_last++;
	rank->others_waited_ns += spread->mean_lead_ns;
	/* It came late to a barrier, so what matters is what it did before. */
	if (subject->start_ns > spread->first_ns + (spread->last_ns - spread->first_ns) / 2) {
		subject->anchor_ns = subject->end_ns = subject->start_ns;
		subject->start_ns = spread->first_ns;
		subject->thread = subject->first_thread;
		subject->turn = subject->first_turn;
	}
	graph__check(search->graph, row_file__put(&search->late, search->late.count, &late));
}

static void judge_round(struct search *search)
{
	struct spread starts, ends;
	uint64_t mean_ns = 0;

	if (search->round.count < 2)
		return;
	vector__for_each (&search->round, arrival) {
		struct waiting waiting = { search, arrival->rank, 0 };

		path__walk(search->graph, &arrival->subject,
			   &(struct path_visitor){ .segment = add_waiting,
						   .context = &waiting,
						   .always_returns = true });
		arrival->done_ns = arrival->subject.end_ns - waiting.ns;
		mean_ns += path_subject__duration(&arrival->subject) / search->round.count;
		need_rank(search, arrival);
	}
	search->current.rounds++;
	search->current_ns += mean_ns;
	starts = spread_of(search, start_of);
	ends = spread_of(search, done_of);
	/* Ranks that spin in a barrier all leave it together, and seem never to wait. */
	if (ends.mean_lead_ns < starts.mean_lead_ns / 2)
		ends = starts;
	if (ends.mean_lead_ns > mean_ns / 100 * NOTABLE_PERCENT)
		blame(search, &ends);
}

static int costliest_rank_first(const void *first, const void *second)
{
	const struct late_rank *a = first, *b = second;

	return u64__compare(&b->others_waited_ns, &a->others_waited_ns);
}

static int costliest_name_first(const void *first, const void *second)
{
	const struct straggling *a = first, *b = second;

	return costliest_rank_first(a->ranks.items, b->ranks.items);
}

static void free_straggling(struct straggling *straggling)
{
	vector__free(&straggling->ranks);
	path_summary__free(&straggling->doing);
}

static void explain_worst_rank(struct search *search)
{
	CLEANUP(path_tally__free) struct path_tally tally = path_tally__empty(search->survey);
	const struct late_rank *worst = search->current.ranks.items;
	uint64_t rank = search->has_ranks ? worst->rank.number : HOST_AS_RANK + worst->host;
	struct arrival late;

	for (uint64_t index = 0; index < search->late.count; index++) {
		graph__check(search->graph, row_file__get(&search->late, index, &late));
		if (late.rank == rank)
			path_tally__add(&tally, &late.subject);
	}
	path_summary__fill(&search->current.doing, &tally);
	search->current.stands_out =
		worst->others_waited_ns > search->current_ns / 100 * NOTABLE_PERCENT;
}

static void end_name(struct search *search, struct stragglings *found)
{
	struct straggling *current = &search->current;

	vector__sort(&current->ranks, costliest_rank_first);
	if (current->ranks.count)
		explain_worst_rank(search);
	if (!current->ranks.count || vector__append(found, *current))
		free_straggling(current);
	vector__sort(found, costliest_name_first);
	if (found->count > MAX_NAMES_SHOWN)
		free_straggling(vector__pop(found));
	*current = (struct straggling){ 0 };
	search->late.count = search->current_ns = 0;
	idmap__clear(&search->counts_by_rank, NULL);
}

static bool joins_round(const struct search *search, const struct arrival *arrival)
{
	const struct arrival *first = search->round.items;
	bool overlaps = false;

	if (!search->round.count || first->subject.name != arrival->subject.name)
		return false;
	if (arrival->round)
		return arrival->round == first->round;
	vector__for_each (&search->round, member) {
		if (member->rank == arrival->rank)
			return false;
		overlaps |= arrival->subject.start_ns < member->subject.end_ns;
	}
	return overlaps;
}

static void judge_rounds(struct search *search, struct stragglings *found)
{
	const void *record;
	int result = 0;

	idmap__clear(&search->counts_by_rank, NULL);
	graph__check(search->graph, sorter__rewind(&search->arrivals));
	while (!search->graph->error && (result = sorter__next(&search->arrivals, &record)) > 0) {
		const struct arrival *arrival = record;

		if (!joins_round(search, arrival)) {
			judge_round(search);
			search->round.count = 0;
		}
		if (arrival->subject.name != search->current.name)
			end_name(search, found);
		search->current.name = arrival->subject.name;
		graph__check_memory(search->graph, vector__append(&search->round, *arrival));
	}
	graph__check(search->graph, result);
	judge_round(search);
	end_name(search, found);
}

void stragglers__find(struct stragglings *found, struct path_survey *survey)
{
	struct search search = { .survey = survey,
				 .graph = survey->graph,
				 .has_ranks = survey->has_several_ranks,
				 .late = row_file__empty(sizeof(struct arrival)) };

	if (!search.has_ranks && survey->graph->host_count == 1)
		return;
	count_names(&search);
	sort_into_rounds(&search);
	judge_rounds(&search, found);
	idmap__clear(&search.counts, free);
	sorter__free(&search.arrivals);
	vector__free(&search.round);
	row_file__free(&search.late);
}

void stragglers__free(struct stragglings *found)
{
	vector__for_each (found, straggling)
		free_straggling(straggling);
	vector__free(found);
}
