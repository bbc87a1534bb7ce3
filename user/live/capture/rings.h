/* A BPF ring buffer for each CPU, read in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	int fd;
	size_t size;
	uint64_t *consumer;
	const uint64_t *producer;
	const uint8_t *data; /* mapped twice in a row, so that no record wraps */
};

/* The finished records at the front of a ring, as the interleaver frames them. */
struct ring_span {
	const uint8_t *frames;
	size_t size;
	uint64_t newest_ts;
	bool is_all; /* the ring holds nothing else */
};

/* `bytes`, rounded up to a size that the kernel accepts; for 0, the default on this many CPUs. */
uint64_t rings__choose_size(uint64_t bytes, uint32_t cpu_count);

/* Makes the rings and puts them in the programs' map. */
int rings__create(int map_fd, uint32_t count, uint64_t size, struct ring **rings);
void rings__destroy(struct ring *rings, uint32_t count);

struct ring_span ring__peek(const struct ring *ring, size_t max_size);
void ring__release(struct ring *ring, size_t size);
