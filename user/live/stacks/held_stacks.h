/* Queues of resolved stacks that wait for names, compressed in one temporary file. */
#pragma once

#include "base/vector.h"
#include "live/stacks/resolved_stack.h"

/* A zeroed struct is ready. It makes its file when it first needs one. */
struct stack_store {
	bool has_file;
	bool has_failed; /* so it takes no more */
	int fd;
	uint64_t file_size;
	struct buffer compressed;
	uint64_t lost; /* stacks that could not be read back */
};

struct stored_block {
	uint64_t offset;
	uint32_t size, plain_size, count;
};

/* A zeroed struct is empty. Only its two ends are in memory. */
struct held_stacks {
	uint64_t count;
	struct buffer oldest, newest;
	size_t next_at; /* in `oldest` */
	uint32_t newest_count;
	VECTOR(struct stored_block) blocks;
	size_t next_block;
};

/* `stack` holds a struct resolved_stack. Returns false if it was not taken. */
bool held_stacks__add(struct held_stacks *held, struct stack_store *store, struct bytes stack);

/* The oldest, which lasts until the next call. Its size is 0 if there is none. */
struct bytes held_stacks__peek(struct held_stacks *held, struct stack_store *store);

/* Drops the one that was just peeked at. */
void held_stacks__pop(struct held_stacks *held);

void held_stacks__free(struct held_stacks *held);
void stack_store__free(struct stack_store *store);
