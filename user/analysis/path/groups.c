#include "analysis/path/groups.h"

#include "base/hash.h"

static void keep_heavier(const struct path_cause **kept, const struct path_cause *cause)
{
	if (!*kept || cause->ns > (*kept)->ns)
		*kept = cause;
}

struct cause_group *cause_groups__add(struct cause_groups *groups, struct graph *graph,
				      uint64_t key, const struct path_cause *cause)
{
	uintptr_t place = (uintptr_t)idmap__get(&groups->places, key);
	struct cause_group *group;

	if (!place) {
		place = groups->rows.count + 1;
		if (vector__append(&groups->rows, (struct cause_group){ .key = key }) ||
		    idmap__put(&groups->places, key, (void *)place)) {
			graph__check_memory(graph, true);
			return NULL;
		}
	}
	group = &groups->rows.items[place - 1];
	group->ns += cause->ns;
	group->has_folded |= cause->is_folded;
	group->time.ns[cause->part] += cause->ns;
	keep_heavier(&group->heaviest, cause);
	if (cause->other)
		keep_heavier(&group->heaviest_with_other, cause);
	if (cause->lock)
		keep_heavier(&group->heaviest_with_lock, cause);
	return group;
}

/* Of two that tie, a lock whose holder waited for the other comes second. */
static int largest_first(const void *first, const void *second)
{
	const struct cause_group *a = first, *b = second;

	if (a->ns != b->ns)
		return u64__compare(&b->ns, &a->ns);
	if (a->held_ns != b->held_ns)
		return u64__compare(&a->held_ns, &b->held_ns);
	return u64__compare(&a->key, &b->key);
}

void cause_groups__finish(struct cause_groups *groups)
{
	idmap__clear(&groups->places, NULL);
	vector__sort(&groups->rows, largest_first);
}

void cause_groups__free(struct cause_groups *groups)
{
	idmap__clear(&groups->places, NULL);
	vector__free(&groups->rows);
}

static void add_by_id(struct cause_groups *groups, struct graph *graph, uint32_t id,
		      const struct path_cause *cause)
{
	struct cause_group *group = id ? cause_groups__add(groups, graph, id, cause) : NULL;

	if (group)
		group->id = id;
}

/* A resource may have several ids, but has one key on its host. */
static struct cause_group *add_resource(struct cause_groups *groups, struct graph *graph,
					uint32_t id, const struct path_cause *cause)
{
	union resource_space space;
	const struct resource *resource = graph__resource(graph, id, &space);
	uint64_t words[] = { resource ? resource->key >> 1 : 0, cause->host };
	struct cause_group *group =
		resource ? cause_groups__add(groups, graph, hash__words(words, ARRAY_SIZE(words)),
					     cause)
			 : NULL;

	if (group)
		group->id = id;
	return group;
}

static void add_resources(struct cause_groups *groups, struct graph *graph,
			  const struct path_cause *cause)
{
	struct cause_group *group;

	add_resource(groups, graph, cause->resource, cause);
	group = cause->lock == cause->resource ? NULL
					       : add_resource(groups, graph, cause->lock, cause);
	if (group)
		group->held_ns += cause->ns;
	if (cause->part != PART_RUNNABLE || !cause->other)
		return;
	group = cause_groups__add(groups, graph, cause->other, cause);
	if (group) {
		group->id = cause->other;
		group->is_cpu_holder = true;
	}
}

const struct resource *cause_group__resource(const struct cause_group *group, struct graph *graph,
					     union resource_space *space)
{
	char holder[2 * THREAD_NAME_SIZE] = UNTRACED_WORK;

	if (!group->is_cpu_holder && graph__resource(graph, group->id, space))
		return &space->resource;
	if (group->id != UNTRACED_THREAD) {
		struct graph_thread thread = graph__thread(graph, group->id);

		snprintf(holder, sizeof(holder), "%s %u", thread.name, thread.tid);
	}
	return resource__make(space, (struct resource){ .kind = RESOURCE_CPU }, holder);
}

struct holder_label cause_group__holder_label(const struct cause_group *group, struct graph *graph)
{
	struct holder_label label = { "" };

	if (group->is_cpu_holder && group->id != UNTRACED_THREAD)
		snprintf(label.text, sizeof(label.text), "%s %u",
			 graph__label(graph, group->id).text, graph__thread(graph, group->id).tid);
	return label;
}

static int by_id(const void *first, const void *second)
{
	const struct cause_group *a = first, *b = second;

	return u64__compare(&a->key, &b->key);
}

static void count_processes(struct path_tables *tables)
{
	vector__for_each (&tables->processes.rows, process) {
		const struct name *program = process->heaviest->program;
		uintptr_t place =
			program ? (uintptr_t)idmap__get(&tables->programs.places, program->id) : 0;

		if (place)
			tables->programs.rows.items[place - 1].member_count++;
	}
}

void path_tables__fill(struct path_tables *tables, const struct path_tally *tally)
{
	struct graph *graph = tally->survey->graph;
	const struct path_cause *cause;

	idmap__for_each (&tally->causes, cause) {
		uint32_t process = graph__thread(graph, cause->thread).process;

		add_by_id(&tables->threads, graph, cause->thread, cause);
		add_by_id(&tables->processes, graph, process, cause);
		add_by_id(&tables->build_steps, graph, graph__process(graph, process).build_step,
			  cause);
		if (cause->program)
			cause_groups__add(&tables->programs, graph, cause->program->id, cause);
		add_resources(&tables->resources, graph, cause);
	}
	count_processes(tables);
	cause_groups__finish(&tables->threads);
	cause_groups__finish(&tables->processes);
	cause_groups__finish(&tables->programs);
	cause_groups__finish(&tables->resources);
	vector__sort(&tables->build_steps.rows, by_id);
	waker_table__list(&tally->wakers, graph, &tables->wakers);
}

void path_tables__free(struct path_tables *tables)
{
	cause_groups__free(&tables->threads);
	cause_groups__free(&tables->processes);
	cause_groups__free(&tables->programs);
	cause_groups__free(&tables->resources);
	cause_groups__free(&tables->build_steps);
	vector__free(&tables->wakers);
}
