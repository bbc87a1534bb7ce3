/* Gathers what a question asks about, each with the turn in which it ends. */
#pragma once

#include "analysis/path/building.h"

void subjects__begin_slice(struct path_builder *builder, const struct event *event);
void subjects__end_slice(struct path_builder *builder, const struct event *event);
void subjects__app_track(struct path_builder *builder, const struct event *event);
void subjects__app_event(struct path_builder *builder, const struct event *event);

/* These also serve when the trace ends first. */
void subjects__end_thread(struct path_builder *builder, const struct live_thread *live);
void subjects__end_process(struct path_builder *builder, const struct live_process *live);

/* Ends what is still open on a host's lanes. */
void subjects__end_host(struct path_builder *builder, uint16_t host);
void subjects__finish(struct path_builder *builder);
