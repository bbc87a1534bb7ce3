#include "live/stitch/open_marks.h"

#include "base/log.h"
#include "live/stitch/emit.h"
#include "live/stitch/slices.h"

#define MAX_OPEN_MARKS 8192
/* The oldest are never dropped for room, since they include those that enclose a whole run. */
#define SPARED_OPEN_MARKS 64

static struct open_marks *open_of(struct stitcher *stitcher, enum slice_kind kind)
{
	return kind == SLICE_PHASE ? &stitcher->phases : &stitcher->operations;
}

void open_marks__forget(struct stitcher *stitcher, struct open_mark *open)
{
	struct open_marks *all = open_of(stitcher, open->kind);
	struct open_mark *first = idmap__remove(&all->by_key, open->key), **link = &first;

	slices__free_lane(&all->lanes, open->lane, stitcher->now);
	while (*link != open)
		link = &(*link)->next;
	*link = open->next;
	if (first)
		idmap__put(&all->by_key, open->key, first);
	TAILQ_REMOVE(&all->by_age, open, by_age);
	all->count--;
	free(open);
}

/* Ends it as unfinished: at `cut_ns`, or now if that is 0. */
static void abandon(struct stitcher *stitcher, struct open_mark *open, enum unfinished why,
		    uint64_t cut_ns)
{
	struct arg reason = slices__reason(why);
	int depth = open->kind == SLICE_OPERATION ? 2 : 1;

	if (cut_ns)
		cut_ns = MAX(cut_ns, open->step_ts);
	for (int i = 0; i < depth; i++) {
		struct event event = open_mark__end(open, 0);

		event.slice.args = &reason;
		event.slice.arg_count = 1;
		event.slice.cut_ns = cut_ns;
		emit(stitcher, &event);
	}
	open_marks__forget(stitcher, open);
}

static void make_room(struct stitcher *stitcher, struct open_marks *all)
{
	struct open_mark *victim = TAILQ_FIRST(&all->by_age);

	for (int i = 0; i < SPARED_OPEN_MARKS; i++)
		victim = TAILQ_NEXT(victim, by_age);
	abandon(stitcher, victim, UNFINISHED_CROWDED, 0);
	stitcher->totals.omitted[OMITTED_OPEN_MARKS]++;
}

struct open_mark *open_marks__add(struct stitcher *stitcher, const struct open_mark *begun)
{
	struct open_marks *all = open_of(stitcher, begun->kind);
	struct open_mark *older, *open = NULL;
	uint64_t key = begun->key;
	uint16_t lane;

	if (all->count == MAX_OPEN_MARKS)
		make_room(stitcher, all);
	older = idmap__get(&all->by_key, key);
	lane = slices__take_lane(&all->lanes, stitcher->now + 1);
	if (lane)
		open = idmap__put_new(&all->by_key, key, sizeof(*open));
	if (!open) {
		stitcher->error = log__out_of_memory();
		return NULL;
	}
	*open = *begun;
	open->next = older;
	open->lane = lane;
	TAILQ_INSERT_TAIL(&all->by_age, open, by_age);
	all->count++;
	return open;
}

/* How closely the makers of two marks are related, from least to most. */
enum nearness {
	NEAR_NOT_FOUND,
	NEAR_OTHER_NAMESPACE,
	NEAR_ONE_TRACED,
	NEAR_TRACED_ALIKE,
	NEAR_SAME_PROCESS,
};

/* A job's processes use the same names, so an end belongs to the begin with the nearest maker. */
static enum nearness nearness(struct marker one, struct marker other)
{
	if (one.pid == other.pid)
		return NEAR_SAME_PROCESS;
	if (!one.pid || !other.pid)
		return NEAR_OTHER_NAMESPACE;
	return one.is_traced == other.is_traced ? NEAR_TRACED_ALIKE : NEAR_ONE_TRACED;
}

/* Of equally near ones it takes the newest phase, since phases nest, or the oldest operation. */
struct open_mark *open_marks__find(struct stitcher *stitcher, enum slice_kind kind, uint64_t key,
				   struct marker marker, bool still_waiting)
{
	struct open_mark *open = idmap__get(&open_of(stitcher, kind)->by_key, key);
	struct open_mark *found = NULL;
	enum nearness best = NEAR_NOT_FOUND;

	for (; open; open = open->next) {
		enum nearness near = nearness(open->opener, marker);

		if (still_waiting && open->input_is_ready)
			continue;
		if (near > best || (near == best && kind == SLICE_OPERATION)) {
			found = open;
			best = near;
		}
	}
	if (!found)
		stitcher->totals.omitted[OMITTED_UNMATCHED_MARKS]++;
	return found;
}

static bool has_bit(const struct lost_marks *lost, uint32_t bit)
{
	uint64_t word = lost->bits[bit / 64];

	return word & (1ULL << (bit % 64));
}

static void cut_those_lost(struct stitcher *stitcher, struct open_marks *all,
			   const struct lost_marks *lost, uint64_t gap_ns)
{
	uint64_t last_loss_ns = trace_time(stitcher, lost->last_ts);

	for (struct open_mark *open = TAILQ_FIRST(&all->by_age), *next;
	     open && open->begin_ts < last_loss_ns; open = next) {
		next = TAILQ_NEXT(open, by_age);
		if (has_bit(lost, open->loss_bit))
			abandon(stitcher, open, UNFINISHED_LOST, gap_ns);
	}
}

void open_marks__cut(struct stitcher *stitcher, const struct lost_marks *lost, uint64_t gap_ns)
{
	cut_those_lost(stitcher, &stitcher->phases, lost, gap_ns);
	cut_those_lost(stitcher, &stitcher->operations, lost, gap_ns);
}

void open_marks__init(struct stitcher *stitcher)
{
	TAILQ_INIT(&stitcher->phases.by_age);
	TAILQ_INIT(&stitcher->operations.by_age);
}

static void free_all(struct open_marks *all)
{
	for (struct open_mark *open = TAILQ_FIRST(&all->by_age), *next; open; open = next) {
		next = TAILQ_NEXT(open, by_age);
		free(open);
	}
	idmap__clear(&all->by_key, NULL);
	vector__free(&all->lanes);
}

void open_marks__clear(struct stitcher *stitcher)
{
	free_all(&stitcher->phases);
	free_all(&stitcher->operations);
}
