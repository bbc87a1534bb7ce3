#include "live/stacks/fetched_files.h"

#include <string.h>

#include "base/log.h"
#include "base/proc.h"
#include "base/text_hash.h"
#include "base/util.h"
#include "symbols/code_lookup.h"

#define MAX_HELD_BYTES (256 * MIB)

struct fetched_file {
	int fd;		       /* negative if there is none to be had */
	struct binary *binary; /* or NULL, like the cache, when room was short */
	struct code_cache cache;
	size_t bytes;
};

static struct fetched_file *need_file(struct fetched_files *files,
				      const struct debug_fetcher *fetcher,
				      const struct named_frame *frame)
{
	uint64_t key = text_hash(frame->build_id, strlen(frame->build_id));
	struct fetched_file *file = idmap__get(&files->by_build_id, key);

	if (file)
		return file;
	file = idmap__put_new(&files->by_build_id, key, sizeof(*file));
	if (file)
		file->fd = fetcher->fetch(fetcher->context, frame->build_id, frame->module);
	return file;
}

static void close_tables(struct fetched_file *file)
{
	binary__close(file->binary);
	file->binary = NULL;
}

static bool open_tables(struct fetched_file *file, const struct named_frame *frame)
{
	if (file->binary)
		return true;
	if (!binary__open(proc__fd_path(file->fd).text, frame->module, "", &file->binary) &&
	    strcmp(file->binary->build_id, frame->build_id) == 0)
		return true;
	log__warn("--debuginfod: the file that came for %s is damaged, or of another build",
		  frame->module);
	close_tables(file);
	close_fd(&file->fd);
	return false;
}

static void count_bytes(struct fetched_files *files, struct fetched_file *file)
{
	files->bytes -= file->bytes;
	file->bytes = file->cache.bytes + (file->binary ? binary__memory(file->binary) : 0);
	files->bytes += file->bytes;
}

/* The caches stay, and answer for most frames. */
static void make_room(struct fetched_files *files, const struct fetched_file *in_use)
{
	struct fetched_file *file;

	idmap__for_each (&files->by_build_id, file) {
		if (file == in_use || files->bytes <= MAX_HELD_BYTES)
			continue;
		close_tables(file);
		count_bytes(files, file);
	}
}

static const struct known_code *read_code(struct fetched_files *files, struct fetched_file *file,
					  const struct named_frame *frame)
{
	static const struct unwind_rule no_rule;
	CLEANUP(source_frames__free) struct source_frames found = { 0 };
	const struct known_code *code;

	if (file->fd < 0 || !open_tables(file, frame))
		return NULL;
	code_lookup__frames(file->binary, frame->address, MAX_FRAME_TEXT, &found);
	code = code_cache__put(&file->cache, frame->address,
			       &(struct known_code){ .build_id = frame->build_id,
						     .rule = &no_rule,
						     .frame_count = found.count,
						     .frames = found.frames });
	count_bytes(files, file);
	make_room(files, file);
	return code;
}

const struct known_code *fetched_files__find(struct fetched_files *files,
					     const struct debug_fetcher *fetcher,
					     const struct named_frame *frame)
{
	struct fetched_file *file = need_file(files, fetcher, frame);
	const struct known_code *code = file ? code_cache__get(&file->cache, frame->address) : NULL;

	if (file && !code)
		code = read_code(files, file, frame);
	if (!code || !code->frame_count || !code->frames[code->frame_count - 1].function)
		return NULL;
	return code;
}

static void free_file(void *pointer)
{
	struct fetched_file *file = pointer;

	close_tables(file);
	code_cache__free(&file->cache);
	close_fd(&file->fd);
	free(file);
}

void fetched_files__free(struct fetched_files *files)
{
	idmap__clear(&files->by_build_id, free_file);
}
