/* Turns one host's events into the draft of its next chunk. */
#pragma once

#include "formats/perfetto/write/draft.h"
#include "model/header.h"
#include "model/state.h"

struct encoder;

/* All hosts' encoders share these. */
struct encoder_slots {
	struct state_slot ties, tasks, sources, waits, lifetimes;
};

struct encoder_slots encoder__claim(struct state *state);

/* `label` goes into the names of the host's tracks, and is NULL when the trace has one host. */
struct encoder *encoder__create(struct state *state, const struct encoder_slots *slots,
				uint16_t host, const char *label,
				const struct trace_header *header);
void encoder__destroy(struct encoder *encoder);

int encoder__add(struct encoder *encoder, const struct event *event);

/* For the wait that a thread is still in as the trace ends. */
int encoder__add_open_wait(struct encoder *encoder, const struct live_thread *thread,
			   uint64_t end_ns);

/* Likewise for a process that is still alive. */
int encoder__add_open_lifetime(struct encoder *encoder, const struct live_process *process);

/* As the trace ends, each call adds the metrics of one device that have not changed. */
bool encoder__has_unchanged_metrics(const struct encoder *encoder);
int encoder__add_unchanged_metrics(struct encoder *encoder);

/* Where the draft in hand always is. */
const struct draft *encoder__draft(const struct encoder *encoder);

/* Ends the chunk, and swaps its draft for `empty`. */
void encoder__take_draft(struct encoder *encoder, struct draft *empty);

/* Between chunks, frees the buffers that the next chunk would have used again. */
void encoder__rest(struct encoder *encoder);
