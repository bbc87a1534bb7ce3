#include "formats/chrome/write/rows.h"

#include <math.h>
#include <string.h>

#include "base/log.h"

#define REAL_DIGITS 15
/* Each host has this many pids and tids. Those past the kernel's are for rows that pose. */
#define IDS_PER_HOST 10000000ULL
#define FIRST_POSING_ID 5000000U

void chrome_rows__free(struct chrome_rows *rows)
{
	chrome_file__close(&rows->file);
	idmap__clear(&rows->by_key, free);
}

uint64_t chrome_rows__id(uint16_t host, uint64_t id)
{
	return host * IDS_PER_HOST + id;
}

static uint64_t number_of(struct row_key key)
{
	return (uint64_t)key.kind << 60 | (uint64_t)key.host << LANE_KEY_BITS | key.id;
}

struct row *chrome_rows__find(const struct chrome_rows *rows, struct row_key key)
{
	return idmap__get(&rows->by_key, number_of(key));
}

static struct row *keep_row(struct chrome_rows *rows, struct row_key key, struct chrome_row ids,
			    const char *name)
{
	static struct row spare = { .name = "" };
	AUTO_FREE struct row *earlier = idmap__remove(&rows->by_key, number_of(key));
	struct row *row =
		idmap__put_new(&rows->by_key, number_of(key), sizeof(*row) + strlen(name) + 1);

	if (!row) {
		rows->error = log__out_of_memory();
		return &spare;
	}
	*row = (struct row){ ids, earlier ? earlier->depth : 0,
			     memcpy(row + 1, name, strlen(name) + 1) };
	return row;
}

void chrome_rows__name_process(struct chrome_rows *rows, uint16_t host, uint32_t pid,
			       const char *name)
{
	bool is_merged = rows->headers->host_count > 1;
	char label[1024];

	snprintf(label, sizeof(label), "%.400s%s%s%s", name, is_merged ? " [" : "",
		 is_merged ? rows->headers[host].host : "", is_merged ? "]" : "");
	chrome_file__name(&rows->file, "process_name",
			  (struct chrome_row){ chrome_rows__id(host, pid), 0 }, label);
}

uint64_t chrome_rows__group_pid(struct chrome_rows *rows, uint16_t host, enum row_group group)
{
	static const char *const names[GROUPS] = { "CPUs", "Phases and marks", "Node metrics",
						   "Imported" };
	struct row_key key = { host, ROW_GROUP, group };
	uint64_t pid = chrome_rows__id(host, FIRST_POSING_ID + group);

	if (!chrome_rows__find(rows, key)) {
		keep_row(rows, key, (struct chrome_row){ pid, 0 }, "");
		chrome_rows__name_process(rows, host, FIRST_POSING_ID + group, names[group]);
	}
	return pid;
}

struct chrome_row chrome_rows__pose(struct chrome_rows *rows, uint64_t pid, const char *name)
{
	struct chrome_row ids = { pid, pid - pid % IDS_PER_HOST + FIRST_POSING_ID + GROUPS +
					       rows->next_posing_tid++ };

	chrome_file__name(&rows->file, "thread_name", ids, name);
	return ids;
}

struct row *chrome_rows__add(struct chrome_rows *rows, struct row_key key, uint64_t pid,
			     const char *name)
{
	return keep_row(rows, key, chrome_rows__pose(rows, pid, name), name);
}

bool chrome_rows__begin_event(struct chrome_rows *rows, struct row *row, enum app_type type,
			      uint64_t ts, const char *name)
{
	static const char *const phases[] = {
		[APP_UNTYPED] = "i", [APP_BEGIN] = "B", [APP_END] = "E", [APP_INSTANT] = "i"
	};

	if (type == APP_END && !row->depth)
		return false;
	if (type == APP_BEGIN)
		row->depth++;
	else if (type == APP_END)
		row->depth--;
	chrome_file__begin(&rows->file, phases[type], row->ids, ts, type == APP_END ? NULL : name);
	return true;
}

void chrome_rows__put_edge(struct chrome_rows *rows, struct row *row, enum app_type type,
			   uint64_t ts, const char *name)
{
	if (chrome_rows__begin_event(rows, row, type, ts, name))
		chrome_file__end(&rows->file);
}

void chrome_rows__put_arg(struct chrome_rows *rows, const struct app_arg *arg)
{
	struct json *json = &rows->file.json;

	if (arg->type == APP_ARG_TEXT)
		json__text(json, arg->key, arg->text);
	else if (arg->type == APP_ARG_REAL)
		json__real(json, arg->key, arg->real, REAL_DIGITS);
	else if (arg->type == APP_ARG_BOOL)
		json__bool(json, arg->key, arg->number);
	else
		json__signed(json, arg->key, arg->number);
}

void chrome_rows__put_drawn(struct chrome_rows *rows, struct row *row,
			    const struct drawn_slice *slice)
{
	struct json *json = &rows->file.json;

	chrome_rows__begin_event(rows, row, APP_BEGIN, slice->begin_ns, slice->name);
	json__text(json, "cat", slice->category);
	json__object(json, "args");
	for (uint8_t i = 0; i < slice->note_count; i++)
		chrome_rows__put_arg(rows, &slice->notes[i]);
	json__end_object(json);
	chrome_file__end(&rows->file);
	if (slice->end_ns != STILL_OPEN)
		chrome_rows__put_edge(rows, row, APP_END, slice->end_ns, NULL);
}

void chrome_rows__put_counter(struct chrome_rows *rows, uint64_t pid, uint64_t ts, const char *name,
			      double value)
{
	chrome_file__begin(&rows->file, "C", (struct chrome_row){ pid, 0 }, ts, name);
	json__object(&rows->file.json, "args");
	json__real(&rows->file.json, "value", isfinite(value) ? value : 0, REAL_DIGITS);
	json__end_object(&rows->file.json);
	chrome_file__end(&rows->file);
}
