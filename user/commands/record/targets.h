/* Checks that -p's processes or --cgroup's group exist, and notices when they are gone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_CONTAINERS 64

struct targets;

/* A process from each mount namespace other than weft's own. */
struct containers {
	uint32_t pids[MAX_CONTAINERS], count;
	bool hold_every_task;
};

int targets__watch_pids(const uint32_t *pids, uint32_t count, struct targets **targets);

/* `path` is a folder in the cgroup v2 file system, or a path from its root. */
int targets__watch_cgroup(const char *path, uint64_t *cgroup_id, struct targets **targets);

/* Becomes readable when targets__have_exited is worth asking. */
int targets__fd(const struct targets *targets);

/* A cgroup that starts empty is waiting for its work, and does not end when that does. */
bool targets__have_exited(struct targets *targets);

/* Those that the watched cgroup, or one below it, has tasks in now. */
struct containers targets__containers(const struct targets *targets);

void targets__destroy(struct targets *targets);

/* Where the cgroup v2 file system is mounted. The caller frees it. NULL if nowhere. */
char *targets__cgroup_root(void);
