/* What the blocks that get a stack were for. A stack does not say, and may come much later. */
#pragma once

#include "analysis/row_file.h"
#include "model/header.h"

struct long_wait {
	uint64_t end_ns;
	uint32_t tid;
	uint8_t kind; /* enum resource_kind */
	bool is_idle; /* or parked */
};

/* One host's, in the order of their ends. */
struct long_waits {
	uint64_t least_ns; /* UINT64_MAX if it was recorded without stacks */
	struct row_file rows;
};

struct long_waits long_waits__empty(const struct trace_header *header);

/* These print any failure. */
int long_waits__add(struct long_waits *waits, struct long_wait wait, uint64_t length_ns);

/* Fills in the rest of a wait from its thread and its end, if it has that wait. */
int long_waits__find(const struct long_waits *waits, struct long_wait *wait);
