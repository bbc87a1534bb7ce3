/* Finds the slice that each step of a flow is in, and gives each linked pair an id. */
#pragma once

#include "base/idmap.h"
#include "base/sorter.h"
#include "formats/spool/nodes.h"
#include "formats/spool/skips.h"
#include "model/app.h"

#define MAX_APP_LINKS 4000000

/* A zeroed struct is empty. */
struct flow_links {
	struct idmap ids; /* of struct u64_vector, by the serial number of the slice */
	uint64_t count;
};

/* Links the slices among `items`. Prints any failure. */
int flows__bind(struct flow_links *links, struct sorter *items, const struct app_nodes *nodes,
		struct app_skip *skips);

/* The ids of a slice's links, in the form of an event's flows. */
struct bytes flows__of_slice(const struct flow_links *links, uint64_t serial);

void flows__free(struct flow_links *links);

/* Gives an event more flows, of which the last `ending` go no further. `room` then holds all. */
int flows__join(struct app_event *event, struct bytes more, uint16_t ending, struct buffer *room,
		struct app_skip *skips);
