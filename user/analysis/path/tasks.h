/* Keeps the graph's rows of threads and processes. */
#pragma once

#include "analysis/path/building.h"

void path_tasks__process(struct path_builder *builder, const struct event *event);
void path_tasks__thread(struct path_builder *builder, const struct event *event);

void path_tasks__end_thread(struct path_builder *builder, const struct live_thread *live);
void path_tasks__end_process(struct path_builder *builder, const struct live_process *live);
