#include "formats/perfetto/import/tracks.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"

#define MAX_TRACK_DEPTH 32
/* Large and odd, so that the uuids of different machines land far apart. */
#define MACHINE_STRIDE 0x9e3779b97f4a7c15ULL

static uint32_t task_node(struct app_trace *trace, uint32_t parent, int64_t id, const char *name)
{
	char key[48];
	uint32_t node;

	snprintf(key, sizeof(key), "%s %" PRId64, parent ? "Thread" : "Process", id);
	node = app_trace__node(trace, parent, parent ? NODE_THREAD : NODE_PROCESS, key);
	app_trace__name(trace, node, name);
	if (node && id > 0 && id <= MAX_TID)
		app_trace__at(trace, node)->claimed_id = (uint32_t)id;
	return node;
}

uint32_t foreign_tracks__thread(struct foreign *foreign, int64_t pid, int64_t tid)
{
	return task_node(foreign->trace, task_node(foreign->trace, 0, pid, NULL), tid, NULL);
}

uint32_t foreign_tracks__owner(const struct foreign *foreign, uint32_t node,
			       enum app_node_kind kind)
{
	while (node && app_trace__at(foreign->trace, node)->kind != kind)
		node = app_trace__at(foreign->trace, node)->parent;
	return node;
}

/* Each machine has uuids of its own. */
static uint64_t key_of(const struct foreign *foreign, uint64_t uuid)
{
	return uuid + foreign->machine * MACHINE_STRIDE;
}

struct foreign_track *foreign_tracks__find(struct foreign *foreign, uint64_t uuid)
{
	uint64_t key = key_of(foreign, uuid);
	struct foreign_track *track = idmap__get(&foreign->tracks, key);
	char name[32];

	if (!track &&
	    (track = foreign_tables__add(foreign, &foreign->tracks, key, sizeof(*track)))) {
		snprintf(name, sizeof(name), "Track %" PRIu64, key);
		track->node = app_trace__node(foreign->trace, 0, NODE_GROUP, name);
		track->multiplier = 1;
	}
	return foreign->trace->error ? NULL : track;
}

static void describe_counter(struct foreign *foreign, struct foreign_track *track,
			     const Pf__CounterDescriptor *counter)
{
	static const char *const builtins[] = { NULL, "thread_time", "thread_instruction_count" };
	static const char *const units[] = { "", "ns", "count", "bytes" };
	const char *unit =
		counter->known_unit < ARRAY_SIZE(units) ? units[counter->known_unit] : "";
	struct app_node *node = app_trace__at(foreign->trace, track->node);

	node->kind = NODE_COUNTER;
	node->unit = counter->unit ? app_trace__keep_text(foreign->trace, counter->unit) : unit;
	track->is_incremental = counter->is_incremental;
	track->multiplier = counter->multiplier ? (double)counter->multiplier : 1;
	if (counter->builtin < ARRAY_SIZE(builtins))
		app_trace__name(foreign->trace, track->node, builtins[counter->builtin]);
}

/* Gives 0 if it describes neither. */
static uint32_t describe_task(struct foreign *foreign, const Pf__ProcessDescriptor *process,
			      const Pf__ThreadDescriptor *thread)
{
	uint32_t node;

	if (!thread)
		return process ? task_node(foreign->trace, 0, process->pid, process->name) : 0;
	node = foreign_tracks__thread(foreign, thread->pid, thread->tid);
	app_trace__name(foreign->trace, node, thread->name);
	return node;
}

/* Each uuid has its own stack of slices, so a task's second one is a track beneath it. */
static void give_to_task(struct foreign *foreign, struct foreign_track *track, uint32_t task)
{
	if (idmap__get(&foreign->described_tasks, task)) {
		app_trace__at(foreign->trace, track->node)->parent = task;
		return;
	}
	track->node = task;
	if (idmap__put(&foreign->described_tasks, task, track))
		foreign->trace->error = log__out_of_memory();
}

void foreign_tracks__describe(struct foreign *foreign, const Pf__Packet *packet)
{
	const Pf__TrackDescriptor *descriptor = packet->track_descriptor;
	struct foreign_track *track;
	const char *name;
	uint32_t task;

	describe_task(foreign, packet->process_descriptor, packet->thread_descriptor);
	track = descriptor ? foreign_tracks__find(foreign, descriptor->uuid) : NULL;
	if (!track)
		return;
	task = describe_task(foreign, descriptor->process, descriptor->thread);
	if (task && !track->is_described) {
		give_to_task(foreign, track, task);
	} else if (!track->is_described) {
		if (descriptor->counter)
			describe_counter(foreign, track, descriptor->counter);
		if (descriptor->parent && foreign_tracks__find(foreign, descriptor->parent))
			track->parent = key_of(foreign, descriptor->parent);
	}
	track->is_described = true;
	name = descriptor->name ? descriptor->name : descriptor->static_name;
	if (!name)
		name = descriptor->atrace_name;
	if (app_trace__at(foreign->trace, track->node)->kind > NODE_THREAD)
		app_trace__name(foreign->trace, track->node, name);
}

static const struct foreign_track *parent_of(const struct foreign *foreign,
					     const struct foreign_track *track)
{
	return track->parent ? idmap__get(&foreign->tracks, track->parent) : NULL;
}

/* A parent that would make a loop, or a tree too deep, is not taken. */
void foreign_tracks__link(struct foreign *foreign)
{
	const struct foreign_track *track;

	idmap__for_each (&foreign->tracks, track) {
		const struct foreign_track *parent = parent_of(foreign, track), *above = parent;

		for (int depth = 0; above && depth < MAX_TRACK_DEPTH; depth++)
			above = parent_of(foreign, above);
		if (parent && !above)
			app_trace__at(foreign->trace, track->node)->parent = parent->node;
	}
}
