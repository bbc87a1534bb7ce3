/* Gives one stream of events to two consumers, which may be tees themselves. */
#pragma once

#include "model/event.h"

struct tee {
	struct sink first, second;
};

/* `tee` must outlast the sink. An error of the first consumer keeps the event from the second. */
struct sink tee__sink(struct tee *tee, struct sink first, struct sink second);
