/* Other programs' tracks and events, as packets and back. */
#pragma once

#include "formats/perfetto/write/task_packets.h"

int app_packets__track(struct task_packets *tasks, const struct event *event, struct buffer *out);
int app_packets__event(const struct event *event, struct buffer *out);

/* The annotation points to the argument's texts. */
void app_packets__annotate(Pf__Annotation *annotation, const struct app_arg *arg);
