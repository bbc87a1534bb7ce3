#include "analysis/path/graph.h"

#include "base/hash.h"
#include "base/log.h"

#define TURN_PAGES 64
#define TASK_PAGES 16
#define BLOB_ROW_SIZE 64
#define MAX_ROW_SIZE 256

struct graph *graph__create(size_t host_count)
{
	struct graph *graph = calloc(1, sizeof(*graph));
	struct time_ranges *gaps = calloc(host_count, sizeof(*gaps));

	if (!graph || !gaps) {
		free(graph);
		free(gaps);
		return NULL;
	}
	graph->gaps = gaps;
	graph->host_count = host_count;
	graph->turns = row_file__with_cache(sizeof(struct turn), TURN_PAGES);
	graph->threads = row_file__with_cache(sizeof(struct graph_thread), TASK_PAGES);
	graph->processes = row_file__with_cache(sizeof(struct graph_process), TASK_PAGES);
	graph->blobs = row_file__with_cache(BLOB_ROW_SIZE, TASK_PAGES);
	graph->lost_events = graph__name_resource(graph, RESOURCE_UNKNOWN, LOST_EVENTS);
	graph->no_cause = graph__name_resource(graph, RESOURCE_UNKNOWN, NOT_RECORDED);
	return graph;
}

void graph__destroy(struct graph *graph)
{
	if (!graph)
		return;
	row_file__free(&graph->turns);
	row_file__free(&graph->threads);
	row_file__free(&graph->processes);
	row_file__free(&graph->blobs);
	for (size_t i = 0; i < graph->host_count; i++)
		vector__free(&graph->gaps[i]);
	free(graph->gaps);
	free(graph);
}

void graph__check(struct graph *graph, int error)
{
	if (!graph->error && error < 0)
		graph->error = error;
}

void graph__check_memory(struct graph *graph, bool has_failed)
{
	if (has_failed && !graph->error)
		graph->error = log__out_of_memory();
}

void *graph__row_after_failure(struct graph *graph, int error)
{
	static uint64_t spare[MAX_ROW_SIZE / sizeof(uint64_t)];

	graph__check(graph, error);
	return memset(spare, 0, sizeof(spare));
}

uint32_t graph__new_id(struct graph *graph, struct row_file *file)
{
	if (file->count == UINT32_MAX && !graph->error)
		graph->error = log__fail(E2BIG, "the trace has too many switches for a path; cut a "
						"piece out with `weft convert`");
	file->count = MAX(file->count, 1);
	return (uint32_t)row_file__reserve(file);
}

struct label graph__label(struct graph *graph, uint32_t id)
{
	struct graph_thread thread = graph__thread(graph, id);
	struct graph_process process = graph__process(graph, thread.process);

	return label__of_thread(thread.name, process.program ? process.program->text : NULL,
				&process.label);
}

/* A blob is its size and then its bytes, in rows that follow each other. */
uint32_t graph__add_blob(struct graph *graph, uint64_t key, const void *bytes, size_t size)
{
	struct recent_blob *recent = &graph->recent[key % RECENT_BLOBS];
	size_t skip = sizeof(size), step;
	uint8_t *row;

	if (recent->key == key && recent->id)
		return recent->id;
	*recent = (struct recent_blob){ key, graph__new_id(graph, &graph->blobs) };
	row = memcpy(graph__row(graph, &graph->blobs, recent->id, true), &size, sizeof(size));
	for (size_t done = 0; done < size; done += step, skip = 0) {
		if (done)
			row = graph__row(graph, &graph->blobs, graph__new_id(graph, &graph->blobs),
					 true);
		step = MIN(size - done, BLOB_ROW_SIZE - skip);
		memcpy(row + skip, (const uint8_t *)bytes + done, step);
	}
	return recent->id;
}

size_t graph__read_blob(struct graph *graph, uint32_t id, void *bytes)
{
	size_t size, skip = sizeof(size), step;

	memcpy(&size, graph__row(graph, &graph->blobs, id, false), sizeof(size));
	for (size_t done = 0; done < size; done += step, skip = 0) {
		step = MIN(size - done, BLOB_ROW_SIZE - skip);
		memcpy((uint8_t *)bytes + done,
		       (uint8_t *)graph__row(graph, &graph->blobs, id++, false) + skip, step);
	}
	return graph->error ? 0 : size;
}

uint32_t graph__name_resource(struct graph *graph, enum resource_kind kind, const char *name)
{
	union resource_space space;

	return graph__add_resource(graph,
				   resource__make(&space, (struct resource){ .kind = kind }, name));
}

const struct resource *graph__resource(struct graph *graph, uint32_t id,
				       union resource_space *space)
{
	return id && graph__read_blob(graph, id, space) ? &space->resource : NULL;
}

uint32_t graph__add_text(struct graph *graph, const char *text)
{
	size_t size = strlen(text) + 1;

	return graph__add_blob(graph, hash__bytes(text, size), text, size);
}

const char *graph__text(struct graph *graph, uint32_t id, char text[CMDLINE_SIZE])
{
	return id && graph__read_blob(graph, id, text) ? text : NULL;
}
