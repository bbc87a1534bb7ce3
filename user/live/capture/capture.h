/* Records the running system. */
#pragma once

#include "live/capture/config.h"
#include "live/totals.h"
#include "model/state.h"

struct capture;

/* Loads and attaches everything, and records nothing yet. `config` must outlive the capture. */
int capture__create(const struct capture_config *config, struct names *names,
		    struct capture **capture);

/*
 * Recording has begun when this returns. From another thread, each event goes to `state`, which the
 * caller keeps, and then to the sink.
 */
int capture__start(struct capture *capture, uint64_t start_ns, struct state *state,
		   struct sink sink);

/* Becomes readable if recording fails. capture__stop then gives the error. */
int capture__failure_fd(const struct capture *capture);

/* Returns once the sink has taken every event up to now, and EVENT_END. */
int capture__stop(struct capture *capture);

/* These two need `only_lists`. After the first, a capture that has stopped can start again. */
void capture__retarget(struct capture *capture, const struct new_targets *targets);
int capture__count_pipe_end(struct capture *capture, struct pipe_end_count *count);

struct capture_totals capture__totals(struct capture *capture);
void capture__count_probe_hits(struct capture *capture, uint64_t hits[MAX_PROBES]);
uint64_t capture__ring_bytes(const struct capture *capture);
bool capture__tells_interrupts(const struct capture *capture);

/* Detaches. */
void capture__destroy(struct capture *capture);
