/* Charges each read, write and sync to its file or its peer. */
#pragma once

#include "analysis/transfer_table.h"
#include "model/event.h"

#define UNKNOWN_TRANSFER_NAME "(unknown)"

enum direction {
	NO_TRANSFER,
	READS,
	WRITES,
	SYNCS, /* takes time, and moves no bytes of its own */
};

/* Of a syscall's first descriptor. It searches a table, so remember the answer. */
enum direction transfers__direction(const char *call);

/* A zeroed struct is empty. */
struct transfers {
	struct transfer_table files, peers;
	VECTOR(uint8_t) kinds; /* by a call's name id: 0 until looked up */
};

/* A call that is under way. Zeroed, it transfers nothing. */
struct open_transfer {
	struct transfer_row *rows[2]; /* of its first and second descriptor */
	uint8_t kind;
	bool moves_no_bytes; /* its result counts messages, or bytes that it only peeks at */
	bool awaits_sender;  /* its end may tell who sent the data */
};

/* These two return 0 or -ENOMEM. `begin` is a syscall's. */
int transfers__begin(struct transfers *transfers, const struct event *begin,
		     struct open_transfer *transfer);
/* `end` is NULL if the call never ended. Unless it counts, it only lets go of the rows. */
int transfers__end(struct transfers *transfers, const struct open_transfer *transfer,
		   const struct event *end, uint64_t duration_ns, bool counts);

void transfers__finish(struct transfers *transfers);
void transfers__free(struct transfers *transfers);
