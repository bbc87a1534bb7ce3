#include "formats/spool/player.h"

#include <errno.h>
#include <string.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "formats/spool/flows.h"
#include "formats/spool/items.h"
#include "formats/spool/lanes.h"

#define MAX_PHASE_LANES 16384

struct played_node {
	bool is_announced;
	struct lanes lanes;
};

struct app_player {
	struct app_trace *trace;
	int64_t offset_ns;
	struct names *names;
	struct played_node *nodes; /* phases are at 0 */
	uint32_t last_track;
	struct heap ends; /* of lanes */
	struct app_item next;
	bool has_next;
	const struct sink *sink;
	uint64_t now;
};

static uint64_t on_timeline(const struct app_player *player, int64_t ts)
{
	return (uint64_t)(ts + player->offset_ns);
}

static int fetch(struct app_player *player)
{
	int found;

	do
		found = items__next(&player->trace->items, &player->next);
	while (found > 0 && player->next.kind > ITEM_SETUP);
	player->has_next = found > 0;
	if (player->has_next && player->next.kind == ITEM_SETUP)
		player->next.ts = player->next.end = player->trace->first_ts;
	return MIN(found, 0);
}

int app_player__create(struct app_trace *trace, int64_t offset_ns, struct names *names,
		       struct app_player **created)
{
	struct app_player *player = *created = calloc(1, sizeof(*player));
	int error;

	if (!player)
		return log__out_of_memory();
	*player = (struct app_player){ .trace = trace,
				       .offset_ns = offset_ns,
				       .names = names,
				       .last_track = app_trace__node_count(trace) };
	player->nodes = calloc(app_trace__node_count(trace) + 1, sizeof(*player->nodes));
	error = player->nodes ? sorter__rewind(&trace->items) : log__out_of_memory();
	return error ? error : fetch(player);
}

void app_player__destroy(struct app_player *player)
{
	if (!player)
		return;
	for (uint32_t i = 0; player->nodes && i <= app_trace__node_count(player->trace); i++)
		lanes__free(&player->nodes[i].lanes);
	free(player->nodes);
	heap__free(&player->ends);
	free(player);
}

uint64_t app_player__next_ts(const struct app_player *player)
{
	uint64_t next = player->has_next ? on_timeline(player, player->next.ts) : UINT64_MAX;

	return player->ends.count ? MIN(next, heap__top(&player->ends)->key) : next;
}

static int emit(struct app_player *player, struct event event)
{
	event.ts = player->now;
	return sink__put(player->sink, &event);
}

static int announce_task(struct app_player *player, const struct app_node *process, uint32_t tid,
			 const char *name)
{
	const char *program = process->is_named ? process->name : basename(player->trace->path);
	char clean[THREAD_NAME_SIZE];
	struct process_info info = { .argv_is_name = true, .argc = 1, .argv = &program };
	struct thread_info thread = { .pid = process->bound_id, .kernel_tid = tid };
	int error;

	text__clean_into(clean, sizeof(clean), program);
	text__clean_into(thread.name, sizeof(thread.name), name ? name : program);
	program = clean;
	error = emit(player,
		     (struct event){ .kind = EVENT_PROCESS, .tid = thread.pid, .process = &info });
	return error ? error
		     : emit(player,
			    (struct event){ .kind = EVENT_THREAD, .tid = tid, .thread = &thread });
}

/* A node that is bound to a task is no track itself: its lanes and children hang on the task. */
static int describe_track(struct app_player *player, uint32_t number, uint32_t id)
{
	const struct app_node *node = app_trace__at(player->trace, number);
	const struct app_node *owner =
		node->bound_id || !node->parent ? node : app_trace__at(player->trace, node->parent);
	struct app_track track = { .id = id, .name = node->name, .unit = node->unit };
	char name[THREAD_NAME_SIZE];

	if (node->bound_id) {
		text__clean_into(name, sizeof(name), basename(player->trace->path));
		track.name = name;
	}
	if (!owner->bound_id) {
		track.parent = node->parent;
	} else if (owner->kind == NODE_THREAD) {
		track.tid = owner->bound_id;
		track.pid = app_trace__at(player->trace, owner->parent)->bound_id;
	} else {
		track.pid = owner->bound_id;
	}
	return emit(player, (struct event){ .kind = EVENT_APP_TRACK, .track = &track });
}

/* The recursion is bounded, because importers keep the tree shallow. */
static int announce(struct app_player *player, uint32_t number)
{
	const struct app_node *node = number ? app_trace__at(player->trace, number) : NULL;
	int error;

	if (!node || player->nodes[number].is_announced)
		return 0;
	player->nodes[number].is_announced = true;
	error = announce(player, node->parent);
	if (error)
		return error;
	if (!node->bound_id)
		return describe_track(player, number, number);
	if (node->kind == NODE_PROCESS)
		return announce_task(player, node, node->bound_id, NULL);
	return announce_task(player, app_trace__at(player->trace, node->parent), node->bound_id,
			     node->is_named ? node->name : NULL);
}

static int add_lane(struct app_player *player, uint32_t number, struct lane **added)
{
	const struct app_node *node = number ? app_trace__at(player->trace, number) : NULL;
	struct lanes *lanes = &player->nodes[number].lanes;
	uint32_t count = lanes__count(lanes);
	int error = announce(player, number);
	struct lane *lane;

	if (error)
		return error;
	if (!node && count == MAX_PHASE_LANES)
		return log__fail(E2BIG, "%s has over %d phases that overlap, which is the limit",
				 player->trace->path, MAX_PHASE_LANES);
	if (node && count && player->last_track == MAX_APP_NODES)
		return log__fail(E2BIG,
				 "%s needs more than %s tracks for slices that overlap, which is "
				 "the limit",
				 player->trace->path, units__count(MAX_APP_NODES).text);
	lanes->is_flat = !node || node->kind == NODE_FLAT;
	lane = *added = lanes__add(lanes);
	if (!lane)
		return log__out_of_memory();
	lane->is_for_phases = !node;
	if (!node) {
		lane->id = count + 1;
		return 0;
	}
	lane->id = count ? ++player->last_track : number;
	/* If a node is bound to no task, its first lane is the track that was just announced. */
	if (!count && !node->bound_id)
		return 0;
	return describe_track(player, number, lane->id);
}

static int find_lane(struct app_player *player, const struct app_item *item, struct lane **found)
{
	uint32_t number = item->kind == ITEM_PHASE ? 0 : item->node;
	const struct lanes *lanes = &player->nodes[number].lanes;

	*found = item->kind == ITEM_POINT && !lanes->is_flat
			 ? lanes__first(lanes)
			 : lanes__find(lanes, item->end, item->key);
	return *found ? 0 : add_lane(player, number, found);
}

static int begin_slice(struct app_player *player, const struct app_item *item, struct lane *lane)
{
	struct bytes links = flows__of_slice(&player->trace->links, item->serial);
	CLEANUP(buffer__free) struct buffer flows = { 0 };
	struct app_event app = item->event;

	if (lane__begin(lane, item->end, item->key) || heap__reserve(&player->ends, 1) ||
	    flows__join(&app, links, 0, &flows, player->trace->skips))
		return log__out_of_memory();
	if (item->end != APP_NEVER_ENDS)
		heap__push(&player->ends, on_timeline(player, item->end), lane);
	if (lane->is_for_phases)
		return emit(player, (struct event){ .kind = EVENT_SLICE_BEGIN,
						    .slice = { .name = names__intern(player->names,
										     app.name),
							       .kind = SLICE_PHASE,
							       .lane = (uint16_t)lane->id } });
	app.type = APP_BEGIN;
	app.track = lane->id;
	app.at_ns = player->now;
	return emit(player, (struct event){ .kind = EVENT_APP, .app = &app });
}

static int end_slice(struct app_player *player)
{
	struct lane *lane = heap__top(&player->ends)->item;
	struct app_event app = {
		.type = APP_END, .track = lane->id, .at_ns = player->now, .name = "", .category = ""
	};

	heap__pop(&player->ends);
	lane__end(lane);
	if (lane->is_for_phases)
		return emit(player, (struct event){ .kind = EVENT_SLICE_END,
						    .slice = { .kind = SLICE_PHASE,
							       .lane = (uint16_t)lane->id } });
	return emit(player, (struct event){ .kind = EVENT_APP, .app = &app });
}

static int play_item(struct app_player *player, const struct app_item *item)
{
	struct app_event app = item->event;
	struct lane *lane = NULL;

	if (app.type != APP_PACKET) {
		int error = find_lane(player, item, &lane);

		if (error)
			return error;
		if (item->kind != ITEM_POINT)
			return begin_slice(player, item, lane);
		app.track = lane->id;
	}
	app.at_ns = on_timeline(player, item->end);
	return emit(player, (struct event){ .kind = EVENT_APP, .app = &app });
}

/* It comes last, because playing can still leave out flows. */
static int count_left_out(struct app_player *player)
{
	struct event event = { .kind = EVENT_OMISSION };

	event.omission.kind = OMITTED_IMPORTED;
	event.omission.count = app_trace__left_out(player->trace);
	return event.omission.count ? emit(player, event) : 0;
}

int app_player__step(struct app_player *player, const struct sink *sink)
{
	int error;

	player->sink = sink;
	player->now = app_player__next_ts(player);
	if (player->ends.count && heap__top(&player->ends)->key == player->now) {
		error = end_slice(player);
	} else {
		error = play_item(player, &player->next);
		error = error ? error : fetch(player);
	}
	if (error || app_player__next_ts(player) != UINT64_MAX)
		return error;
	return count_left_out(player);
}
