/* Turns the kernel's description of a resource into a kind and a name. */
#pragma once

#include "live/stitch/types.h"

/* Makes the resource in `space`, and fills in what `known` says about it. */
void resource_names__describe(struct stitcher *stitcher, const struct record_resource *record,
			      size_t size, struct known_resource *known,
			      union resource_space *space);
