/*
 * Makes the map of the tasks' tags on a thread of its own. The kernel takes as long to clear it as
 * weft takes to read the kernel's types.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct bpf_map;

struct early_tags {
	pthread_t thread;
	bool is_running;
	int fd;
};

void early_tags__start(struct early_tags *tags);

/*
 * Waits for the map, and puts it in place of one that libbpf has yet to make. If it could not be
 * made, libbpf is left to try. Returns -errno, unprinted.
 */
int early_tags__give(struct early_tags *tags, struct bpf_map *map);

void early_tags__release(struct early_tags *tags);
