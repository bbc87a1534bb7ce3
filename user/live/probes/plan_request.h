/* One -f or --usdt option on its way into a plan, and the additions that it can make. */
#pragma once

#include "live/probes/imports.h"
#include "live/probes/matching.h"
#include "live/probes/plan_types.h"
#include "live/probes/spec.h"

struct plan_request {
	struct probe_plan *plan;
	const struct probe_spec *spec;
	uint32_t file;
	struct binary *binary;
	struct imports imports;
	size_t matches;
	struct suggestions suggestions;
};

/* Returns the probe's index. */
int plan_request__add_probe(struct plan_request *request, const char *name, struct probe_info info);

/* Whether the place already begins a probe, as it does when a function has two names. */
bool plan_request__is_taken(struct plan_request *request, uint64_t address);

/* The probe on that instruction, or NULL. It is valid until a site is added. */
struct probe_site *plan_request__site_at(struct plan_request *request, uint64_t address);

/* The same for a return probe that is set there. */
struct planned_site *plan_request__return_probe_at(struct plan_request *request, uint64_t address);

/* An instruction that is already probed gains the new roles. */
int plan_request__add_site(struct plan_request *request, uint64_t address,
			   struct planned_site site);

/* Adds an argument to both a probe and its site. */
void plan_request__add_arg(struct plan_request *request, const struct arg_choice *choice,
			   struct probe_arg arg, struct probe_info *info, struct probe_site *site);
