#include "analysis/path/tally.h"

#include "base/hash.h"

#define ANY_LINE UINT64_MAX
#define MAX_CAUSES 65536
/* It shows only the heaviest few. */
#define MAX_CAUSES_IN_REPORT 1024

struct path_tally path_tally__empty(struct path_survey *survey)
{
	return (struct path_tally){ .survey = survey,
				    .functions = function_table__empty(MAX_FUNCTIONS),
				    .cause_limit = survey->question.is_for_report
							   ? MAX_CAUSES_IN_REPORT
							   : MAX_CAUSES };
}

/* NULL if out of memory. */
static void *need(struct path_tally *tally, struct idmap *map, uint64_t key, size_t size)
{
	void *value = idmap__get(map, key);

	if (!value)
		value = idmap__put_new(map, key, size);
	graph__check_memory(tally->survey->graph, !value);
	return value;
}

static uint64_t key_of(const struct path_segment *segment, uint32_t other)
{
	uint64_t words[] = { (uint64_t)segment->thread << 32 | segment->resource,
			     (uint64_t)segment->lock << 32 | other,
			     (uint64_t)segment->part << 1 | segment->has_timed_out };

	return hash__words(words, ARRAY_SIZE(words));
}

static void fold(struct path_tally *tally, struct idmap *kept, const struct path_cause *cause)
{
	uint64_t words[] = { cause->program ? cause->program->id + 1ULL : 0, cause->part };
	struct path_cause *sum =
		need(tally, kept, hash__words(words, ARRAY_SIZE(words)), sizeof(*sum));

	if (!sum)
		return;
	sum->is_folded = true;
	sum->program = cause->program;
	sum->part = cause->part;
	sum->ns += cause->ns;
	tally->folded_ns += cause->thread ? cause->ns : 0;
}

/* The lighter half keep only their program and their part. */
static NEVER_INLINE void fold_lighter_half(struct path_tally *tally)
{
	AUTO_VECTOR struct u64_vector weights = { 0 };
	struct graph *graph = tally->survey->graph;
	const struct path_cause *listed;
	struct idmap kept = { 0 };

	idmap__for_each (&tally->causes, listed)
		graph__check_memory(graph, vector__append(&weights, listed->ns));
	if (graph->error || !weights.count)
		return;
	vector__sort(&weights, u64__compare);
	for (size_t i = 0; i < tally->causes.capacity; i++) {
		struct path_cause *cause = tally->causes.slots[i].value;

		if (cause && cause->thread && cause->ns > weights.items[weights.count / 2] &&
		    !idmap__put(&kept, tally->causes.slots[i].key, cause))
			continue;
		if (cause)
			fold(tally, &kept, cause);
		free(cause);
	}
	idmap__clear(&tally->causes, NULL);
	tally->causes = kept;
	tally->cause_limit = MAX(tally->cause_limit, kept.count / 2 * 3);
}

static NEVER_INLINE struct path_cause *add_cause(struct path_tally *tally,
						 const struct path_segment *segment, uint32_t other)
{
	struct graph *graph = tally->survey->graph;
	struct graph_thread thread = graph__thread(graph, segment->thread);
	struct path_cause *cause;

	if (tally->causes.count >= tally->cause_limit)
		fold_lighter_half(tally);
	cause = need(tally, &tally->causes, key_of(segment, other), sizeof(*cause));
	if (cause)
		*cause = (struct path_cause){
			.thread = segment->thread,
			.resource = segment->resource,
			.lock = segment->lock,
			.other = other,
			.part = segment->part,
			.has_timed_out = segment->has_timed_out,
			.host = thread.host,
			.tid = thread.tid,
			.program = graph__process(graph, thread.process).program
		};
	return cause;
}

static struct path_cause *charge(struct path_tally *tally, const struct path_segment *segment,
				 uint32_t other, uint64_t ns)
{
	struct path_cause *cause = idmap__get(&tally->causes, key_of(segment, other));

	if (!cause)
		cause = add_cause(tally, segment, other);
	if (!cause)
		return NULL;
	cause->ns += ns;
	if (ns > cause->longest_ns) {
		cause->longest_ns = ns;
		cause->route = *segment->route;
	}
	return cause;
}

/* Goes back through the turns of the CPU that the thread got in the end. */
static void charge_run_queue(struct path_tally *tally, const struct path_segment *segment)
{
	uint64_t start_ns = segment->range.start_ns, end_ns = segment->range.end_ns;

	for (uint32_t id = segment->cpu_before; id && end_ns > start_ns; tally->steps++) {
		struct turn holder = graph__turn(tally->survey->graph, id);
		uint64_t since = MAX(holder.running_ns, start_ns);

		if (since < end_ns)
			charge(tally, segment, holder.thread ? holder.thread : UNTRACED_THREAD,
			       end_ns - since);
		end_ns = MIN(end_ns, since);
		id = holder.cpu_before;
	}
	if (end_ns > start_ns)
		charge(tally, segment, 0, end_ns - start_ns);
}

struct stack_visit {
	struct path_tally *tally;
	const struct path_cause *cause;
};

static uint64_t leader_key(const struct path_cause *cause)
{
	uint64_t words[] = { cause->thread, cause->resource, cause->part };

	return hash__words(words, ARRAY_SIZE(words));
}

/* NULL once there are too many. */
static struct leading_function *add_to_share(struct path_tally *tally, uint64_t leader,
					     const struct stack_frame *frame, uint64_t line,
					     uint64_t ns)
{
	uint64_t words[] = { leader, frame__function_key(frame), line };
	uint64_t key = hash__words(words, ARRAY_SIZE(words));
	struct leading_function *share = idmap__get(&tally->function_shares, key);

	if (!share && tally->function_shares.count < MAX_CAUSES)
		share = need(tally, &tally->function_shares, key, sizeof(*share));
	if (share)
		share->ns += ns;
	return share;
}

static void add_to_leader(const struct stack_visit *visit, const struct stack_frame *frame,
			  uint64_t ns)
{
	struct path_tally *tally = visit->tally;
	uint64_t key = leader_key(visit->cause);
	struct leading_function *function = add_to_share(tally, key, frame, ANY_LINE, ns);
	struct leading_function *line = add_to_share(tally, key, frame, frame->line, ns);
	struct leading_function *leader =
		function && line ? need(tally, &tally->leaders, key, sizeof(*leader)) : NULL;

	if (!leader)
		return;
	if (line->ns > function->line_ns) {
		function->frame = *frame;
		function->line_ns = line->ns;
	}
	if (function->ns > leader->ns)
		*leader = *function;
}

static void add_stack(void *context, const struct sampled_stack *stack, uint64_t ns)
{
	const struct stack_visit *visit = context;
	struct graph *graph = visit->tally->survey->graph;
	struct timed_stack timed = { .frames = stack->frames,
				     .depth = stack->depth,
				     .ns = ns,
				     .is_blocked = visit->cause->part != PART_RUNNING };
	union resource_space space;
	int own;

	if (!stack->depth)
		return;
	if (graph__resource(graph, visit->cause->resource, &space))
		timed.wait = space.resource.kind;
	own = function_table__add(&visit->tally->functions, &timed);
	graph__check_memory(graph, own < 0);
	if (own >= 0)
		add_to_leader(visit, &stack->frames[own], ns);
}

static NEVER_INLINE void add_stacks(struct path_tally *tally, const struct path_cause *cause,
				    struct time_range range)
{
	enum sample_kind kind = cause->part == PART_RUNNING ? SAMPLE_RUNNING : SAMPLE_BLOCKED;
	struct stack_visit visit = { tally, cause };

	stack_samples__search(
		&tally->survey->samples, tally->survey->graph,
		&(struct sample_search){ cause->host, cause->tid, kind, range, add_stack, &visit });
}

static void add_waking(void *context, const struct turn *turn, uint64_t wait_ns)
{
	struct path_tally *tally = context;

	waker_table__add(&tally->wakers, tally->survey, turn, wait_ns);
}

static void add_segment(void *context, const struct path_segment *segment)
{
	struct path_tally *tally = context;
	uint64_t ns = segment->range.end_ns - segment->range.start_ns;
	const struct path_cause *cause;

	tally->time.ns[segment->part] += ns;
	if (segment->part == PART_RUNNABLE) {
		charge_run_queue(tally, segment);
		return;
	}
	cause = charge(tally, segment, segment->untraced_waker, ns);
	if (segment->is_message)
		tally->network_ns += ns;
	else if (cause && tally->survey->samples.count &&
		 segment->resource != tally->survey->graph->lost_events)
		add_stacks(tally, cause, segment->range);
}

static void add_queued(void *context, uint32_t thread, uint64_t ns)
{
	struct path_tally *tally = context;
	uint64_t *sum = idmap__get(&tally->queued, thread);

	if (!sum && tally->queued.count < tally->cause_limit)
		sum = need(tally, &tally->queued, thread, sizeof(*sum));
	if (sum)
		*sum += ns;
}

void path_tally__add(struct path_tally *tally, const struct path_subject *subject)
{
	const struct path_survey *survey = tally->survey;
	bool has_wakers = survey->samples.waking_count && !survey->question.is_for_report;
	uint64_t steps;

	tally->subject_count++;
	tally->is_partial |= subject->is_unfinished || subject->began_earlier;
	tally->total_ns += path_subject__duration(subject);
	steps = path__walk(tally->survey->graph, subject,
			   &(struct path_visitor){ add_segment, add_queued, tally, false,
						   has_wakers ? add_waking : NULL });
	tally->steps += steps;
}

const struct leading_function *path_tally__function(const struct path_tally *tally,
						    const struct path_cause *cause)
{
	return idmap__get(&tally->leaders, leader_key(cause));
}

uint64_t path_tally__queued_ns(const struct path_tally *tally, uint32_t thread)
{
	const uint64_t *sum = idmap__get(&tally->queued, thread);

	return sum ? *sum : 0;
}

void path_tally__free(struct path_tally *tally)
{
	idmap__clear(&tally->causes, free);
	idmap__clear(&tally->queued, free);
	function_table__free(&tally->functions);
	waker_table__free(&tally->wakers);
	idmap__clear(&tally->function_shares, free);
	idmap__clear(&tally->leaders, free);
}
