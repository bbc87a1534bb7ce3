/* One track for each CPU, from recordings that each see only their own threads on it. */
#pragma once

#include "timeline/unite/shared_thread.h"

/* A zeroed struct is empty. */
struct shared_cpus {
	struct idmap by_number;
	struct idmap gaps; /* that are open, by recording and CPU */
};

void shared_cpus__switch(struct story *story, struct shared_cpus *cpus, const struct event *event);
void shared_cpus__gap(struct story *story, struct shared_cpus *cpus, const struct event *event);

/* Takes the thread off its CPU, if it is on one. */
void shared_cpus__evict(struct story *story, struct shared_thread *thread);

/* Ends the gaps of the recording in hand. */
void shared_cpus__leave(struct story *story, struct shared_cpus *cpus);
void shared_cpus__free(struct shared_cpus *cpus);
