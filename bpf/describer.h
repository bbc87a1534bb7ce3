/* Describes a resource to the collector, once for as long as its key is remembered. */
#pragma once

#include "mix.h"
#include "reads.h"

#define MAX_SET_DEPTH 8

/* One for each program that describes, as with the scratch space. */
enum describer_slot {
	DESCRIBER_SWITCH,
	DESCRIBER_WAKING,
	DESCRIBER_ENTER,
	DESCRIBER_RETURN,
	DESCRIBER_CENSUS,
	DESCRIBER_LIST, /* always describes, and its program writes the record */
	DESCRIBER_SLOTS,
};

/* What a polled set has shown so far. */
struct set_survey {
	__u64 remote;  /* its last connection to a peer */
	__u64 awaited; /* its last socket whose peer has to act */
	__u32 remote_count, awaited_count, traits;
	__u64 unvisited[MAX_SET_DEPTH];
	__u32 depth, word_number;
};

/* The granted locks of a file that have waiters. */
struct blockers {
	__u32 count, pid;
};

/*
 * Loops keep their state here and take each step in a global function, which the verifier then
 * checks once instead of once for each turn.
 */
struct describer {
	struct wait_memory memory;
	struct set_survey set;
	struct blockers blockers;
	__u64 path; /* a struct path that the record has yet to describe, or 0 */
	__u64 dentry, mount;
	struct record_resource record;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, DESCRIBER_SLOTS);
	__type(key, __u32);
	__type(value, struct describer);
} describers SEC(".maps") __weak;

struct key_bucket {
	__u64 newer, older;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, KEY_BUCKETS);
	__type(key, __u32);
	__type(value, struct key_bucket);
} described_keys SEC(".maps") __weak;

static __always_inline struct describer *describer_of(__u32 slot)
{
	return bpf_map_lookup_elem(&describers, &slot);
}

static __always_inline __u64 hashed_key(__u64 hash, enum resource_form form)
{
	return (mix(hash, form) | KEY_IS_HASHED) & ~(KEY_IS_NEW | KEY_AWAITS_ROOM);
}

static __always_inline struct key_bucket *bucket_of(__u64 key)
{
	__u32 index = KEY_BUCKET(key);

	return bpf_map_lookup_elem(&described_keys, &index);
}

static __always_inline bool is_described(__u64 key, __u32 slot)
{
	const struct key_bucket *bucket = bucket_of(key);

	return bucket && slot != DESCRIBER_LIST && (bucket->newer == key || bucket->older == key);
}

/* An empty record to fill in, or NULL. `path` is a struct path for it to hold, or 0. */
static __always_inline struct record_resource *begin_description(__u64 key, enum resource_form form,
								 __u64 path, __u32 slot)
{
	struct describer *describer = describer_of(slot);

	if (!describer)
		return NULL;
	describer->path = path;
	__builtin_memset(&describer->record, 0, RESOURCE_HEAD_SIZE);
	describer->record.head.type = RECORD_RESOURCE;
	describer->record.head.small = form;
	describer->record.key = key;
	return &describer->record;
}

/* Appends one of a path's names, from the kernel's memory. Returns whether there was room. */
static __always_inline bool append_name(struct record_resource *record, const void *name)
{
	__u64 at = record->text_size;
	long size;

	if (at >= RESOURCE_PATH_SIZE)
		return false;
	size = bpf_probe_read_kernel_str(record->text + bounded(at, RESOURCE_PATH_SIZE),
					 RESOURCE_NAME_SIZE, name);
	if (size <= 0)
		return false;
	record->text_size += size;
	return true;
}

/* Adds the inode and the names of the describer's path to its record. */
int describe_path(__u32 slot);

int send_description(__u32 slot);

/*
 * Each key_of_ function only begins a description, and marks the key as new. The program then
 * passes the key through this, since calls that went any deeper would run out of stack.
 */
static __always_inline __u64 tell(__u64 key, __u32 slot)
{
	if (unlikely(key & KEY_IS_NEW))
		send_description(slot);
	return key & ~KEY_IS_NEW;
}
