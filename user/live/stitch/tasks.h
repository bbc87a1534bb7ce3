/* What the records about tasks mean: found, born, exec, renamed, exited, gone unseen. */
#pragma once

#include "live/stitch/types.h"

void tasks__describe(struct stitcher *stitcher, uint32_t cpu, const struct record_task *record,
		     size_t size);
void tasks__exec(struct stitcher *stitcher, uint32_t cpu, const struct record_exec *record,
		 size_t size);
void tasks__rename(struct stitcher *stitcher, const struct record_rename *record);
void tasks__exit(struct stitcher *stitcher, uint32_t cpu, const struct record_exit *record);
void tasks__end_census(struct stitcher *stitcher);
