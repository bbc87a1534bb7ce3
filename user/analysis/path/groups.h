/* A tally's causes, added up by some key. */
#pragma once

#include "analysis/path/tally.h"

struct cause_group {
	uint64_t key, ns;
	uint32_t id; /* of the thread, process or resource that it stands for */
	struct split time;
	uint64_t held_ns;      /* of `ns`, while a lock's holder was followed */
	uint32_t member_count; /* of the groups that it was made from, where that is set */
	bool is_cpu_holder;
	bool has_folded; /* so it has more members than it counts */
	const struct path_cause *heaviest, *heaviest_with_other, *heaviest_with_lock;
};

/* A zeroed struct is empty. It points into its tally. */
struct cause_groups {
	VECTOR(struct cause_group) rows; /* the largest first, once finished */
	struct idmap places;
};

/* The group lasts until the next is added. NULL if out of memory, which the graph then has. */
struct cause_group *cause_groups__add(struct cause_groups *groups, struct graph *graph,
				      uint64_t key, const struct path_cause *cause);
void cause_groups__finish(struct cause_groups *groups);
void cause_groups__free(struct cause_groups *groups);

/* What a row of the resources is. A thread that held the CPU is one, named as "make 4410". */
const struct resource *cause_group__resource(const struct cause_group *group, struct graph *graph,
					     union resource_space *space);

/* The tables of `weft why`. */
struct path_tables {
	struct cause_groups threads, processes, programs, resources;
	struct cause_groups build_steps; /* in the order of their starts */
	struct waker_rows wakers;
};

/* `tables` starts zeroed. */
void path_tables__fill(struct path_tables *tables, const struct path_tally *tally);
void path_tables__free(struct path_tables *tables);

struct holder_label {
	char text[sizeof(struct label) + 16];
};

/* Of the traced thread that held a CPU, with its id. Empty for any other resource. */
struct holder_label cause_group__holder_label(const struct cause_group *group, struct graph *graph);
