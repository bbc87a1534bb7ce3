/* A report's functions: of the whole, of each name of a phase, and of single phases. */
#pragma once

#include "analysis/functions/stretches.h"
#include "analysis/functions/table.h"
#include "model/call_tree.h"

/* The first so many names get a table, and so many single phases. */
#define MAX_PROFILED_PHASES 256

struct named_profile {
	const struct name *name;
	struct function_table functions;
};

struct phase_profile {
	uint16_t host;
	uint64_t begin_ns, end_ns, index;
	const struct name *name;
	struct function_table functions;
};

/*
 * The stacks once more, for a page's choice of phase and process. Each child of a root is one
 * choice: its title is the phase's name if there is one, and its owner the process.
 */
enum stack_choice {
	CHOICE_OF_PHASE,
	CHOICE_OF_PROCESS,
	CHOICE_OF_BOTH,
	STACK_CHOICES,
};

static inline uint64_t stack_owner__of(uint16_t host, uint32_t pid)
{
	return (uint64_t)host << 32 | pid;
}

static inline uint16_t stack_owner__host(uint64_t owner)
{
	return (uint16_t)(owner >> 32);
}

static inline uint32_t stack_owner__pid(uint64_t owner)
{
	return (uint32_t)owner;
}

struct profile {
	struct function_table functions;
	uint64_t period_ns; /* the longest between samples */
	struct call_tree running_stacks, blocked_stacks;
	bool keeps_choices;
	struct call_tree running_choices[STACK_CHOICES], blocked_choices[STACK_CHOICES];
	VECTOR(struct named_profile) names;
	VECTOR(struct phase_profile) phases;
};

/* What says which phases a host's stack belongs to. */
struct host_phases {
	uint16_t host;
	VECTOR(struct stretches) by_name; /* as in the profile */
	struct row_file stretch_file;
};

struct profile profile__empty(void);

static inline struct host_phases host_phases__empty(uint16_t host)
{
	return (struct host_phases){ .host = host, .stretch_file = stretches__file() };
}

/*
 * A phase is known by its name and its index among its host's of that name. It `is_alone` if no
 * other of them is open. What returns an int gives -ENOMEM, or an error that it has printed.
 */
int profile__begin_phase(struct profile *profile, struct host_phases *host, const struct name *name,
			 uint64_t index, uint64_t ts, bool is_alone);
void profile__end_phase(struct profile *profile, uint16_t host, const struct name *name,
			uint64_t index, uint64_t ts);
void profile__end_stretch(const struct profile *profile, struct host_phases *host,
			  const struct name *name, uint64_t ts);

struct profiled_sample {
	const struct sample *sample;
	const struct name *program;
	struct timed_stack stack; /* whose `ns` begin at the sample's moment */
	bool needs_phase;	  /* only time in the one name counts for the whole */
};

int profile__add(struct profile *profile, const struct host_phases *host,
		 const struct profiled_sample *profiled);

/* NULL for those beyond the limit. */
const struct function_table *profile__of_name(const struct profile *profile,
					      const struct name *name);
const struct function_table *profile__of_phase(const struct profile *profile, uint16_t host,
					       const struct name *name, uint64_t index);

void host_phases__free(struct host_phases *host);
void profile__free(struct profile *profile);
