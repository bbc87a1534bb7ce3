/* `record --print`: the syscalls on standard error, as they end. */
#pragma once

#include "commands/record/record_options.h"
#include "model/tee.h"
#include "report/print/printer.h"

/* A zeroed struct prints nothing. */
struct printing {
	struct printer *printer;
	struct tee tee;
};

/* For --print without -o. Refuses the options whose results only a file could hold. */
int printing__leave_out_file(struct record_options *options);

/* Puts the printer beside `sink`. The struct must not move afterwards. */
int printing__begin(struct printing *printing, const struct record_options *options,
		    const struct trace_header *header, struct state *state, struct sink *sink);

/* After the last event. */
int printing__finish(struct printing *printing);

/* Before the state is destroyed. */
void printing__free(struct printing *printing);
