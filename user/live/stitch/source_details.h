/* Turns the thread and the addresses in a source's record into arguments, without interning them.
 */
#pragma once

#include "base/text.h"
#include "model/event.h"
#include "records.h"

#define MAX_DETAIL_ARGS 5
#define ADDRESS_TEXT_SIZE 56

struct detail_keys {
	const struct name *tid, *pid, *thread, *local, *peer;
};

/* The arguments point into it. */
struct source_details {
	struct arg args[MAX_DETAIL_ARGS];
	uint8_t count;
	char thread[CLEAN_SIZE(sizeof(((struct source_actor *)0)->name))];
	char local[ADDRESS_TEXT_SIZE], peer[ADDRESS_TEXT_SIZE];
};

struct detail_keys detail_keys__intern(struct names *names);

void source_details__read(struct source_details *details, const struct detail_keys *keys,
			  const struct record_source_detail *record);
