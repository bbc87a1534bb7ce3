/* What a capture that only lists tasks can be asked, after it has been loaded. */
#pragma once

#include "records.h"

/* With any, the next census takes these processes in place of the targets. */
struct new_targets {
	__u32 count;
	__u32 pids[MAX_TARGET_PIDS];
};

/* The collector fills in the first two. The rest stay 0 if there is no such pipe. */
struct pipe_end_count {
	__u32 visible_tid, fd;
	__u64 description;	/* tells one open file from another */
	__u64 references;	/* to that, from descriptors and from calls in progress */
	__u32 readers, writers; /* the pipe's open files */
};
