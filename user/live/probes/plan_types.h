/* What a plan holds: the files to probe, the probes, and the sites at which each one fires. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/probe.h"
#include "records.h"
#include "symbols/binary.h"

#define MAX_PROBES 1000

struct planned_site {
	uint32_t file;
	bool is_return_probe;
	uint64_t offset;
	uint64_t semaphore_offset; /* or 0 */
	struct probe_site site;
};

/* Set `names` and zero the rest. */
struct probe_plan {
	struct names *names;
	struct buffer files;  /* of struct binary * */
	struct buffer probes; /* of struct probe_info */
	struct buffer sites;  /* of struct planned_site */
	struct idmap site_numbers;
	bool samples_stacks; /* which cannot be unwound past a return probe */
	bool targets_keep_their_stacks;
	bool return_probes_pass_seccomp;
	bool reads_text;
};

static inline size_t probe_plan__count(const struct probe_plan *plan)
{
	return BUFFER_COUNT(&plan->probes, struct probe_info);
}

static inline struct probe_info *probe_plan__probe(const struct probe_plan *plan, size_t index)
{
	return &BUFFER_ITEMS(&plan->probes, struct probe_info)[index];
}

static inline struct binary *probe_plan__file(const struct probe_plan *plan, size_t index)
{
	return BUFFER_ITEMS(&plan->files, struct binary *)[index];
}
