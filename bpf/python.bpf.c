/* Walks the current thread's Python frames, and describes each code object once. */
#include "stack_work.h"

#define PYTHON_STEP __noinline

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct key_bucket);
} described_codes SEC(".maps");

static __always_inline struct python_walk *walk_of(__u64 handle)
{
	struct stack_work *work = stack_work(handle);

	return work ? &work->python : NULL;
}

static __always_inline struct record_code *code_of(__u64 handle)
{
	struct stack_work *work = stack_work(handle);

	return work ? &work->code : NULL;
}

static __always_inline bool read_target(__u64 handle, void *to, __u64 size, __u64 address)
{
	return !bpf_probe_read_user(to, size, (void *)address);
}

static __always_inline struct key_bucket *bucket_of_code(__u64 key)
{
	__u32 index = CODE_BUCKET(key);

	return bpf_map_lookup_elem(&described_codes, &index);
}

static __always_inline bool is_code_known(__u64 handle, __u64 key)
{
	const struct key_bucket *bucket = bucket_of_code(key);

	return bucket && (bucket->newer == key || bucket->older == key);
}

/* The key is noted last, so any stack that relies on it is stamped after the description. */
__noinline int send_code(__u64 handle)
{
	struct record_code *code = code_of(handle);
	struct key_bucket *bucket = code ? bucket_of_code(code->key) : NULL;
	__u64 size;

	if (!code || !bucket)
		return 0;
	size = CODE_HEAD_SIZE + bounded(code->table_size, MAX_LINE_TABLE);
	code->head.tid = bpf_get_current_pid_tgid();
	code->head.ts = bpf_ktime_get_boot_ns();
	if (!ring_has_room_for(size) ||
	    !ring_write(&code->head, size, RECORD_LOSS_UNCOUNTED, false))
		return 0;
	bucket->older = bucket->newer;
	bucket->newer = code->key;
	return 0;
}

#include "python_walk.h"

__noinline int take_python_frames(__u32 index)
{
	struct python_walk *walk = walk_of(index);
	struct task_struct *task = current_task();

	if (!walk)
		return 0;
	walk->thread_pointer = READ(task, THREAD_POINTER_FIELD);
	walk->seed = seed_of_process(task) | CODE_KEY_OF_KERNEL;
	return python_walk_frames(index);
}
