/* The two ways to print: lines for people, and a JSON object on each line. */
#pragma once

#include "report/print/call.h"
#include "report/print/line.h"

/* Calls may be missing here. */
struct printed_loss {
	const char *host;
	uint64_t start_ns, since_start_ns, duration_ns;
	bool is_counted;
	uint64_t calls, results;
};

struct print_style {
	/* Returns false if an argument was not recorded. */
	bool (*write_call)(struct line *line, const struct printed_call *call);
	void (*write_loss)(struct line *line, const struct printed_loss *loss);
	bool always_names_host;
};

extern const struct print_style text_style, json_style;
