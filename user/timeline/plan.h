/* What is known of the inputs before they are played. */
#pragma once

#include "timeline/host.h"

/* One file of a rolling Spark log. */
struct log_piece {
	const char *path;
	uint64_t index;
	bool is_compact;
};

struct app_input {
	struct input input;
	struct app_trace *trace;
	uint16_t host;
	int64_t offset_ns;
	VECTOR(struct log_piece) log_pieces; /* until the log is read */
	uint64_t log_key;
};

struct plan {
	struct names *names;
	bool has_given_names;
	struct arena texts;
	VECTOR(struct piece) pieces; /* those of one recording are together, in order */
	VECTOR(struct app_input) apps;
	VECTOR(struct host) hosts;
	VECTOR(struct trace_header) headers; /* for each host */
	bool has_neighbours;
	struct idmap own_marks; /* the names that each machine's own tasks mark */
};

/* NULL if out of memory. */
struct plan *plan__create(void);
void plan__destroy(struct plan *plan);

/* Adds a file that weft wrote. With `takes_fd` the plan closes `input->fd`, also on failure. */
int plan__add_piece(struct plan *plan, const struct input *input, bool takes_fd);

int plan__add_host(struct plan *plan, const struct trace_header *header,
		   const struct piece *first_piece);

/* Whether there is only one file, which weft wrote. */
static inline bool plan__is_one_piece(const struct plan *plan)
{
	return plan->pieces.count == 1 && !plan->apps.count;
}

static inline bool plan__begins_recording(const struct plan *plan, const struct piece *piece)
{
	return piece == plan->pieces.items || !piece__continues(piece, piece - 1);
}
