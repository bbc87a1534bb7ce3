#include "analysis/source_tables.h"

#include "base/hash.h"
#include "base/text.h"
#include "model/source_args.h"
#include "model/source_terms.h"

#define PEER_NAME_SIZE 64

/* An event, with the begin of its slice if it is an end. */
struct edge {
	const struct state *state;
	const struct roster *roster;
	const struct event *event;
	struct event begin;
	bool is_end;
	bool is_new;	    /* a begin or an instant, and not one that a checkpoint repeats */
	bool is_unfinished; /* an end that was not seen */
};

struct row_id {
	uint16_t host;
	const char *name;
	uint64_t number;
};

static uint64_t key_of(struct row_id id)
{
	uint64_t words[] = { id.host, id.number, id.name ? hash__mix(1, id.name) : 0 };

	return hash__words(words, ARRAY_SIZE(words));
}

/* NULL if out of memory. */
static void *need_row(struct source_rows *table, struct row_id id, size_t size)
{
	struct source_row *row = idmap__get(&table->by_key, key_of(id));

	if (!row && table->rows.count >= MAX_SOURCE_ROWS) {
		id = (struct row_id){ id.host, OTHER_SOURCE_ROWS, 0 };
		row = idmap__get(&table->by_key, key_of(id));
	}
	if (row)
		return row;
	row = calloc(1, size);
	if (!row || vector__append(&table->rows, row)) {
		free(row);
		return NULL;
	}
	*row = (struct source_row){ .name = id.name ? strdup(id.name) : NULL,
				    .host = id.host,
				    .order = table->rows.count };
	return (id.name && !row->name) || idmap__put(&table->by_key, key_of(id), row) ? NULL : row;
}

static bool is_named(const struct source_event *source, const char *name)
{
	return strcmp(source->name->text, name) == 0;
}

/* A new thread takes the place of the weakest candidate, so a frequent one is never forgotten. */
static uint32_t entry_of(const struct edge *edge, uint32_t tid)
{
	return roster__entry(edge->roster, state__thread(edge->state, edge->event->host, tid));
}

static void credit_owner(struct disk_row *row, const struct edge *edge)
{
	const struct source_event *begin = edge->event->source;
	uint32_t tid = (uint32_t)source__count(begin, KEY_TID);
	const char *name = source__text(begin, KEY_THREAD);
	struct disk_owner *owner = row->owners;

	if (!tid)
		return;
	for (int i = 1; i < OWNER_CANDIDATES && owner->thread.tid != tid; i++)
		if (row->owners[i].thread.tid == tid || row->owners[i].at_most < owner->at_most)
			owner = &row->owners[i];
	if (owner->thread.tid != tid)
		owner->requests = 0;
	owner->thread.entry = entry_of(edge, tid);
	owner->thread.tid = tid;
	owner->thread.pid = (uint32_t)source__count(begin, KEY_PID);
	text__clean_into(owner->thread.name, sizeof(owner->thread.name), name ? name : "");
	owner->requests++;
	owner->at_most++;
}

struct thread_names row_thread__names(const struct row_thread *thread, struct roster *roster)
{
	struct thread_names names = { .label = label__of_thread(thread->name, NULL, NULL) };

	memcpy(names.name, thread->name, sizeof(names.name));
	return thread->entry ? roster__names(roster, thread->entry) : names;
}

const struct disk_owner *disk_row__main_owner(const struct disk_row *row)
{
	const struct disk_owner *most = row->owners;

	for (int i = 1; i < OWNER_CANDIDATES; i++)
		if (row->owners[i].requests > most->requests)
			most = &row->owners[i];
	return most->requests ? most : NULL;
}

static int add_duration(struct histogram *durations, const struct source_event *source,
			const char *key)
{
	return source__arg(source, key) ? histogram__add(durations, source__count(source, key)) : 0;
}

static int add_request(struct source_rows *table, const struct edge *edge)
{
	const struct source_event *source = edge->event->source;
	struct row_id id = { edge->event->host, source->owner_name->text, 0 };
	struct disk_row *row = need_row(table, id, sizeof(*row));

	if (!row)
		return -ENOMEM;
	if (edge->is_end) {
		row->unfinished += edge->is_unfinished;
		row->failed += source__count(source, KEY_FAILED) != 0;
		return add_duration(&row->service, source, KEY_SERVICE_NS);
	}
	if (!edge->is_new)
		return 0;
	row->head.weight = ++row->requests;
	if (is_named(source, DISK_READ)) {
		row->reads++;
		row->read_bytes += source__count(source, KEY_BYTES);
	} else if (is_named(source, DISK_WRITE)) {
		row->writes++;
		row->written_bytes += source__count(source, KEY_BYTES);
	}
	credit_owner(row, edge);
	return add_duration(&row->queue, source, KEY_QUEUE_NS);
}

static int add_stall(struct source_rows *table, const struct live_thread *thread,
		     const struct edge *edge)
{
	const struct event *event = edge->event;
	uint64_t identity[] = { event->tid, thread->info.start_ns };
	struct row_id id = { event->host, edge->begin.source->name->text,
			     hash__words(identity, ARRAY_SIZE(identity)) };
	struct reclaim_row *row = need_row(table, id, sizeof(*row));
	uint64_t duration_ns = event->ts - MIN(event->ts, edge->begin.ts);

	if (!row)
		return -ENOMEM;
	if (row->head.order <= MAX_SOURCE_ROWS) {
		row->thread = (struct row_thread){ .tid = event->tid,
						   .pid = thread->info.pid,
						   .entry = entry_of(edge, event->tid) };
		memcpy(row->thread.name, thread->info.name, sizeof(row->thread.name));
	}
	row->count += edge->is_new;
	row->unfinished += edge->is_unfinished;
	/* An end that was missed is noticed only at the next begin, which says nothing of its time.
	 */
	if (!edge->is_end || edge->is_unfinished)
		return 0;
	row->head.weight = row->total_ns += duration_ns;
	row->max_ns = MAX(row->max_ns, duration_ns);
	row->pages += source__count(event->source, KEY_PAGES);
	row->has_pages |= source__arg(event->source, KEY_PAGES) != NULL;
	return 0;
}

static const char *name_peer(const struct source_event *begin, char name[PEER_NAME_SIZE])
{
	const char *address = source__text(begin, KEY_PEER);
	char *port;

	if (!address)
		return NULL;
	text__clean_into(name, PEER_NAME_SIZE, address);
	port = strrchr(name, ':');
	if (port && source__count(begin, KEY_INBOUND))
		*port = '\0';
	return name;
}

static int add_tcp(struct source_rows *table, const struct edge *edge)
{
	const struct source_event *source = edge->event->source, *begin = edge->begin.source;
	char name[PEER_NAME_SIZE];
	struct row_id id = { edge->event->host, name_peer(begin, name), 0 };
	struct peer_row *row = need_row(table, id, sizeof(*row));

	if (!row)
		return -ENOMEM;
	if (edge->is_new) {
		row->retransmits += source__count(source, KEY_SEGMENTS);
		row->opened += is_named(source, TCP_OPENED);
		row->accepted += is_named(source, TCP_ACCEPTED);
		row->found += is_named(source, TCP_FOUND);
	} else if (edge->is_end && !edge->is_unfinished) {
		row->failed += source__count(source, KEY_FAILED) != 0;
		row->closed += !is_named(begin, TCP_CONNECTING);
	}
	row->head.weight =
		row->opened + row->accepted + row->found + row->failed + row->retransmits;
	return 0;
}

int source_tables__add(struct source_tables *tables, const struct state *state,
		       const struct roster *roster, const struct event *event)
{
	const struct source_event *source = event->source;
	struct edge edge = { .state = state,
			     .roster = roster,
			     .event = event,
			     .begin = *event,
			     .is_end = source->type == SOURCE_END };
	const char *track = source->track->text;
	const struct live_thread *thread;

	if (source->owner == OWNER_CPU || source->type == SOURCE_COUNTER ||
	    (edge.is_end && !state->slice))
		return 0;
	if (edge.is_end)
		edge.begin = slice_stack__begin(state->stack, state->slice);
	edge.is_new = !edge.is_end && !source__arg(source, known_names[NAME_BEGAN].text);
	edge.is_unfinished = edge.is_end && source__arg(source, known_names[NAME_UNFINISHED].text);
	if (source->owner == OWNER_THREAD) {
		thread = state__thread(state, event->host, event->tid);
		return thread && strcmp(track, RECLAIM_TRACK) == 0
			       ? add_stall(&tables->reclaim, thread, &edge)
			       : 0;
	}
	if (strcmp(track, DISK_TRACK) == 0)
		return add_request(&tables->disks, &edge);
	if (strcmp(track, CONNECTION_TRACK) == 0 || strcmp(track, RETRANSMIT_TRACK) == 0)
		return add_tcp(&tables->peers, &edge);
	return 0;
}

static int compare_rows(const void *left, const void *right)
{
	const struct source_row *a = *(struct source_row *const *)left;
	const struct source_row *b = *(struct source_row *const *)right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

void source_tables__finish(struct source_tables *tables)
{
	vector__sort(&tables->disks.rows, compare_rows);
	vector__sort(&tables->reclaim.rows, compare_rows);
	vector__sort(&tables->peers.rows, compare_rows);
}

static void free_rows(struct source_rows *table)
{
	vector__for_each (&table->rows, row) {
		free((*row)->name);
		free(*row);
	}
	vector__free(&table->rows);
	idmap__clear(&table->by_key, NULL);
}

void source_tables__free(struct source_tables *tables)
{
	vector__for_each (&tables->disks.rows, row) {
		histogram__free(&((struct disk_row *)*row)->queue);
		histogram__free(&((struct disk_row *)*row)->service);
	}
	free_rows(&tables->disks);
	free_rows(&tables->reclaim);
	free_rows(&tables->peers);
}
