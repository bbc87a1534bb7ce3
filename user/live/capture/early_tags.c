#include "live/capture/early_tags.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/thread.h"
#include "base/util.h"
#include "tag_table.h"

static void *make_map(void *argument)
{
	struct early_tags *tags = argument;

	tags->fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "task_tags", sizeof(uint32_t), TAGS_PAGE_SIZE,
				  TID_LIMIT / TIDS_PER_PAGE, NULL);
	return NULL;
}

void early_tags__start(struct early_tags *tags)
{
	tags->fd = -1;
	tags->is_running = thread__start("weft-tags", make_map, tags, &tags->thread) == 0;
}

static void wait_for_map(struct early_tags *tags)
{
	if (tags->is_running)
		pthread_join(tags->thread, NULL);
	tags->is_running = false;
}

int early_tags__give(struct early_tags *tags, struct bpf_map *map)
{
	wait_for_map(tags);
	return tags->fd < 0 ? 0 : bpf_map__reuse_fd(map, tags->fd);
}

void early_tags__release(struct early_tags *tags)
{
	wait_for_map(tags);
	close_fd(&tags->fd);
}
