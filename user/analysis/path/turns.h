/* Follows each thread through switches and wake-ups, and adds its turns to the graph. */
#pragma once

#include "analysis/path/building.h"

void turns__switch(struct path_builder *builder, const struct event *event);
void turns__waking(struct path_builder *builder, const struct event *event);
void turns__fork(struct path_builder *builder, const struct event *event);

/* The thread is on a CPU, and ends its process or another. Only the first kill of each counts. */
void turns__kill(struct path_builder *builder, struct followed_process *process,
		 const struct followed_thread *killer);

/* Also for a thread that is found off the CPU, or of which nothing more is known. */
void turns__begin_wait(struct path_builder *builder, struct followed_thread *thread,
		       const struct blocking *blocking);

/* The turn from which to walk back, to explain what a traced thread does now. */
uint32_t turns__position(struct path_builder *builder, const struct live_thread *live);
