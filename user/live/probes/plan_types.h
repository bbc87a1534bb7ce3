/* What a plan holds: the files to probe, the probes, and the sites at which each one fires. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "live/probes/conditions.h"
#include "live/probes/locate.h"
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

/* Made by probe_plan__create(). A zeroed one has no probes, and can be read and freed. */
struct probe_plan {
	struct names *names;
	struct binary_vector files;
	VECTOR(struct probe_info) probes;
	VECTOR(struct planned_site) sites;
	struct idmap site_numbers; /* by the address at which each was first planned */
	struct probe_conditions conditions;
	bool reads_text;
};

static inline size_t probe_plan__count(const struct probe_plan *plan)
{
	return plan->probes.count;
}

static inline struct probe_info *probe_plan__probe(const struct probe_plan *plan, size_t index)
{
	return &plan->probes.items[index];
}

static inline struct binary *probe_plan__file(const struct probe_plan *plan, size_t index)
{
	return plan->files.items[index];
}
