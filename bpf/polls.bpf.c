/* epoll, poll and select: what a set waits for, and which descriptor ends the wait. */
#include "waits.h"

#define POLLIN 0x1
#define POLLOUT 0x4
#define EPOLLET 0x80000000U
#define MAX_SURVEYED 8
#define POLLERS 4096
#define FD_SET_LONGS (FD_SET_SIZE / 8)

/* The waker cannot read the sleeper's memory, so the descriptors are noted as it blocks. */
struct polled {
	__u32 tid, count;
	__u32 fds[MAX_POLLED];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, POLLERS);
	__type(key, __u32);
	__type(value, struct polled);
} pollers SEC(".maps") __weak;

static __always_inline struct polled *polled_by(__u32 tid)
{
	__u32 index = tid % POLLERS;

	return bpf_map_lookup_elem(&pollers, &index);
}

/* Returns whether to look at more of the set. */
__noinline int survey_member(__u64 file, __u32 slot)
{
	struct describer *describer = describer_of(slot);
	__u32 traits = file ? file_traits(file) : 0;

	if (!describer)
		return false;
	describer->set.traits |= traits;
	if (traits & TRAIT_IS_REMOTE) {
		describer->set.remote = file;
		describer->set.remote_count++;
	}
	if (traits && peer_is_awaited(file, traits)) {
		describer->set.awaited = file;
		describer->set.awaited_count++;
	}
	return describer->set.awaited_count < 2;
}

static __always_inline void begin_survey(struct set_survey *set)
{
	set->remote_count = set->awaited_count = set->traits = set->depth = 0;
}

/* A client's set is mostly one connection, with a pipe or an eventfd to interrupt the wait. */
static __always_inline __u64 key_of_set(const struct set_survey *set, bool saw_all, __u32 slot,
					enum plain_key plain)
{
	__u64 traits = set->traits | (saw_all ? 0 : TRAIT_AWAITS);

	if (saw_all && set->awaited_count == 1)
		return key_of_file(set->awaited, slot) | KEY_AWAITS_ROOM;
	if (set->awaited_count)
		traits |= TRAIT_AWAITS_PEERS;
	else if (saw_all && set->remote_count == 1 && !(traits & TRAIT_SERVES))
		return key_of_file(set->remote, slot);
	return traits << KEY_VALUE_SHIFT | plain;
}

static __always_inline __u64 file_of_item(struct epitem *item)
{
	/* The key's type has changed its name, but has always begun with the file. */
	return READ_AT((__u64 *)((void *)item + bpf_core_field_offset(item->ffd)));
}

static __always_inline void push_item(struct set_survey *set, struct rb_node *node)
{
	if (node)
		set->unvisited[set->depth++ % MAX_SET_DEPTH] = (__u64)node;
}

/* Returns whether to go on. */
__noinline int survey_next_item(__u32 slot)
{
	struct describer *describer = describer_of(slot);
	struct rb_node *node;

	if (!describer || !describer->set.depth)
		return false;
	node = (struct rb_node *)describer->set.unvisited[--describer->set.depth % MAX_SET_DEPTH];
	push_item(&describer->set, READ(node, rb_left));
	push_item(&describer->set, READ(node, rb_right));
	return survey_member(file_of_item(HOLDER_OF(node, struct epitem, rbn)), slot);
}

static __always_inline struct eventpoll *epoll_of(__u64 file)
{
	return name_start((struct file *)file) == NAME_EPOLL
		       ? READ((struct file *)file, private_data)
		       : NULL;
}

__noinline __u64 key_of_epoll(__u64 file, __u32 slot)
{
	struct describer *describer = describer_of(slot);
	struct eventpoll *epoll = epoll_of(file);

	if (!describer || !epoll)
		return KEY_NONE;
	begin_survey(&describer->set);
	push_item(&describer->set, READ(epoll, rbr.rb_root.rb_node));
#pragma nounroll
	for (int i = 0; i < MAX_SURVEYED && survey_next_item(slot); i++)
		;
	return key_of_set(&describer->set, !describer->set.depth, slot, KEY_EPOLL);
}

/* An item is queued before the waiter is woken. With none, it is a timeout or a signal. */
__noinline __u64 key_of_ready_in_epoll(__u64 task, __u32 epoll_fd)
{
	__u64 file = file_of(task, epoll_fd);
	struct eventpoll *epoll = file ? epoll_of(file) : NULL;
	struct list_head *first = READ(epoll, rdllist.next);
	struct epitem *item = HOLDER_OF(first, struct epitem, rdllink);
	bool awaited_room;

	if (!epoll || first == (void *)epoll + bpf_core_field_offset(epoll->rdllist))
		return KEY_NONE;
	/* A level-triggered item that asks for room had none, or the waiter would not block. */
	awaited_room = (READ(item, event.events) & (POLLOUT | EPOLLET)) == POLLOUT;
	return key_of_file(file_of_item(item), DESCRIBER_WAKING) |
	       (awaited_room ? KEY_AWAITS_ROOM : 0);
}

static __always_inline __u32 lowest_bit(__u64 word)
{
	__u64 below = (word - 1) & ~word;

	below -= below >> 1 & 0x5555555555555555ULL;
	below = (below & 0x3333333333333333ULL) + (below >> 2 & 0x3333333333333333ULL);
	return ((below + (below >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56;
}

/* Notes the next descriptor of select's two sets, or passes a word. Returns whether to go on. */
__noinline int note_next_selected(__u32 tid, __u32 slot, __u32 limit)
{
	struct describer *describer = describer_of(slot);
	struct polled *polled = polled_by(tid);
	__u64 number, word;
	__u32 fd;

	if (!describer || !polled)
		return false;
	number = describer->set.word_number;
	if (number >= FD_SET_LONGS || number * 64 >= limit)
		return false;
	number = bounded(number, FD_SET_LONGS - 1);
	word = describer->memory.longs[number] | describer->memory.longs[FD_SET_LONGS + number];
	if (!word) {
		describer->set.word_number++;
		return true;
	}
	fd = number * 64 + lowest_bit(word);
	describer->memory.longs[number] &= word - 1;
	describer->memory.longs[FD_SET_LONGS + number] &= word - 1;
	if (fd < limit)
		polled->fds[polled->count++ % MAX_POLLED] = fd;
	return polled->count < MAX_POLLED;
}

/* Returns whether the first descriptor is polled for input. */
__noinline int note_polled(__u32 tid, __u32 slot, __u32 count, __u32 is_select)
{
	struct describer *describer = describer_of(slot);
	struct polled *polled = polled_by(tid);
	__u64 readable = 0;

	if (!describer || !polled)
		return false;
	polled->tid = tid;
	if (!is_select) {
		polled->count = describer->memory.words[1] ? at_most(count, MAX_POLLED) : 0;
#pragma unroll
		for (__u64 i = 0; i < MAX_POLLED; i++)
			polled->fds[i] = describer->memory.words[2 * i];
		return (describer->memory.words[1] & POLLIN) != 0;
	}
#pragma unroll
	for (int i = 0; i < FD_SET_LONGS; i++)
		readable |= describer->memory.longs[i];
	polled->count = describer->set.word_number = 0;
#pragma nounroll
	for (int i = 0; i < MAX_POLLED + FD_SET_LONGS && note_next_selected(tid, slot, count); i++)
		;
	return readable != 0;
}

/* The file of one of the descriptors that the task polls, or 0. */
__noinline __u64 polled_file(__u64 task, __u32 index)
{
	__u32 tid = READ((struct task_struct *)task, pid);
	struct polled *polled = polled_by(tid);

	if (!polled || polled->tid != tid || index >= polled->count)
		return 0;
	return file_of(task, polled->fds[index % MAX_POLLED]);
}

static __always_inline __u64 key_of_only_file(__u64 file, __u32 slot, bool reads)
{
	return key_of_file(file, slot) | (reads && !peer_is_awaited(file, 0) ? 0 : KEY_AWAITS_ROOM);
}

__noinline __u64 key_of_poll(__u64 task, __u32 slot, __u32 count, __u32 is_select)
{
	__u32 tid = READ((struct task_struct *)task, pid);
	bool reads = note_polled(tid, slot, count, is_select);
	struct describer *describer = describer_of(slot);
	volatile struct polled *polled = polled_by(tid);

	if (!describer || !polled || !polled->count)
		return KEY_NONE;
	if (polled->count == 1)
		return key_of_only_file(polled_file(task, 0), slot, reads);
	begin_survey(&describer->set);
#pragma nounroll
	for (__u32 i = 0; i < MAX_SURVEYED && i < polled->count; i++)
		if (!survey_member(polled_file(task, i), slot))
			break;
	return key_of_set(&describer->set, polled->count <= MAX_SURVEYED, slot, KEY_POLL);
}

/* A queue begins with its lock, whose low byte is set while it is held. */
static __always_inline bool is_locked(void *object, __u64 queue_offset)
{
	return READ_AT((__u8 *)(object + queue_offset));
}

/* Nothing records which descriptor wakes a poll, but its queue of waiters is locked meanwhile. */
__noinline int is_waking_its_waiters(__u64 address)
{
	struct file *file = (struct file *)address;
	void *object = READ(file, private_data);
	__u32 type = file_type(file);

	if (!object)
		return false;
	if (type == MODE_SOCKET)
		return is_locked(object, bpf_core_field_offset(struct socket, wq.wait));
	if (type == MODE_FIFO)
		return is_locked(object, bpf_core_field_offset(struct pipe_inode_info, rd_wait)) ||
		       is_locked(object, bpf_core_field_offset(struct pipe_inode_info, wr_wait));
	return name_start(file) == NAME_EVENTFD &&
	       is_locked(object, bpf_core_field_offset(struct eventfd_ctx, wqh));
}

__noinline __u64 key_of_ready_in_poll(__u64 task)
{
	volatile struct polled *polled = polled_by(READ((struct task_struct *)task, pid));

	if (!polled || polled->count < 2)
		return KEY_NONE;
#pragma nounroll
	for (__u32 i = 0; i < MAX_POLLED && i < polled->count; i++) {
		__u64 file = polled_file(task, i);

		if (is_waking_its_waiters(file))
			return key_of_file(file, DESCRIBER_WAKING);
	}
	return KEY_NONE;
}
