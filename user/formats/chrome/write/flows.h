/* The arrows between slices. The JSON has to say which event starts a flow, and a trace does not.
 */
#pragma once

#include "formats/chrome/write/file.h"

/* A zeroed struct is ready. */
struct flow_writer {
	/* Each flow that may go on, with its id in the file. Few say that they have ended. */
	struct idmap recent, older;
	uint64_t last_id, forgotten;
};

/* The slice that is innermost on a row at that point of the file. */
struct flow_place {
	uint16_t host;
	struct chrome_row row;
	uint64_t ts;
};

/* Links the slice to the last one that had this flow. Prints any failure. */
int flow_writer__put(struct flow_writer *flows, struct chrome_file *file, struct flow_place place,
		     uint64_t flow, bool ends);

void flow_writer__warn_of_forgotten(const struct flow_writer *flows);
void flow_writer__free(struct flow_writer *flows);
