/* Holds events until a watermark passes them, so that late begins come in their place. */
#pragma once

#include "base/heap.h"
#include "model/event.h"

/* Set `sink` and zero the rest. */
struct reorder {
	struct sink sink;
	struct heap waiting;
	bool has_overflowed;
};

struct sink reorder__sink(struct reorder *reorder);
void reorder__free(struct reorder *reorder);
