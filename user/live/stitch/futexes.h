/* What a futex is: a lock, a condition or a join, with its name and its holder. */
#pragma once

#include "live/stitch/types.h"

/* `executable` is the path of the waiter's. */
void futexes__describe(struct stitcher *stitcher, const struct record_resource *record,
		       const char *executable, struct known_resource *known,
		       union resource_space *space);

/* Whether it is one of HotSpot's own threads, which run none of the program's locks. */
bool futexes__serves_java(const struct thread *thread);
