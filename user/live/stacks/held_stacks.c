#include "live/stacks/held_stacks.h"

#include <fcntl.h>
#include <zstd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/temporary.h"

#define BLOCK_BYTES (128 * KIB)
#define COMPRESSION_LEVEL 1

/* In a block each stack follows its size, and is padded to keep the next aligned. */
static size_t room_for(uint64_t size)
{
	return sizeof(size) + (size + sizeof(size) - 1) / sizeof(size) * sizeof(size);
}

static int open_file(struct stack_store *store)
{
	if (!store->has_file)
		store->fd = temporary__open();
	store->has_file = store->fd >= 0;
	return MIN(store->fd, 0);
}

static int store_newest(struct held_stacks *held, struct stack_store *store)
{
	size_t bound = ZSTD_compressBound(held->newest.size), size;
	void *compressed = buffer__reserve(&store->compressed, bound);
	int error;

	if (!compressed || vector__reserve(&held->blocks, 1))
		return -ENOMEM;
	size = ZSTD_compress(compressed, bound, held->newest.data, held->newest.size,
			     COMPRESSION_LEVEL);
	error = ZSTD_isError(size) ? -ENOMEM : open_file(store);
	if (!error)
		error = io__write_all(store->fd, compressed, size);
	if (error)
		return error;
	held->blocks.items[held->blocks.count++] =
		(struct stored_block){ store->file_size, (uint32_t)size,
				       (uint32_t)held->newest.size, held->newest_count };
	store->file_size += size;
	held->newest.size = held->newest_count = 0;
	return 0;
}

bool held_stacks__add(struct held_stacks *held, struct stack_store *store, struct bytes stack)
{
	uint64_t size = stack.size;
	uint8_t *room;

	if (!store->has_failed && held->newest.size >= BLOCK_BYTES) {
		int error = store_newest(held, store);

		store->has_failed = error;
		if (error)
			log__warn(
				"stacks cannot wait for their names in TMPDIR (%s), so from now on "
				"they get those that are known already",
				strerror(-error));
	}
	room = store->has_failed ? NULL : buffer__extend(&held->newest, room_for(size));
	if (!room)
		return false;
	memset(room + room_for(size) - sizeof(size), 0, sizeof(size));
	memcpy(mempcpy(room, &size, sizeof(size)), stack.data, size);
	held->newest_count++;
	held->count++;
	return true;
}

static void load_block(struct held_stacks *held, struct stack_store *store)
{
	const struct stored_block block = held->blocks.items[held->next_block++];
	void *compressed = buffer__reserve(&store->compressed, block.size);
	void *plain = buffer__reserve(&held->oldest, block.plain_size);

	if (compressed && plain &&
	    pread(store->fd, compressed, block.size, (off_t)block.offset) == block.size &&
	    ZSTD_decompress(plain, block.plain_size, compressed, block.size) == block.plain_size) {
		held->oldest.size = block.plain_size;
	} else {
		store->lost += block.count;
		held->count -= block.count;
	}
	if (held->next_block == held->blocks.count)
		held->next_block = held->blocks.count = 0;
	fallocate(store->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)block.offset,
		  block.size);
}

static void refill(struct held_stacks *held, struct stack_store *store)
{
	struct buffer empty;

	held->oldest.size = held->next_at = 0;
	while (!held->oldest.size && held->blocks.count)
		load_block(held, store);
	if (held->oldest.size)
		return;
	empty = held->oldest;
	held->oldest = held->newest;
	held->newest = empty;
	held->newest_count = 0;
}

static uint64_t next_size(const struct held_stacks *held)
{
	uint64_t size;

	memcpy(&size, held->oldest.data + held->next_at, sizeof(size));
	return size;
}

struct bytes held_stacks__peek(struct held_stacks *held, struct stack_store *store)
{
	if (!held->count)
		return (struct bytes){ 0 };
	if (held->next_at == held->oldest.size)
		refill(held, store);
	if (!held->oldest.size)
		return (struct bytes){ 0 };
	return (struct bytes){ held->oldest.data + held->next_at + sizeof(uint64_t),
			       next_size(held) };
}

void held_stacks__pop(struct held_stacks *held)
{
	held->next_at += room_for(next_size(held));
	held->count--;
}

void held_stacks__free(struct held_stacks *held)
{
	buffer__free(&held->oldest);
	buffer__free(&held->newest);
	vector__free(&held->blocks);
}

void stack_store__free(struct stack_store *store)
{
	if (store->has_file)
		close(store->fd);
	buffer__free(&store->compressed);
}
