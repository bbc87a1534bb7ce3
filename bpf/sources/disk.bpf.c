/*
 * Requests to disks. A kworker may issue a request, so its owner is noted earlier, on the bio, when
 * the submitting thread asks for a request to put that in.
 */
#include "block.h"
#include "source.h"

#define SECTOR_SHIFT 9
#define MAX_MERGED_BIOS 512
#define OPERATION_MASK 0xff

enum kernel_operation {
	OPERATION_READ = 0,
	OPERATION_WRITE = 1,
	OPERATION_DISCARD = 3,
};

/* The kinds and fields of user/live/sources/disk.c. */
enum {
	READ,
	WRITE,
	FLUSH,
	DISCARD,
	OTHER
};

enum {
	BYTES,
	QUEUE_NS,
	SERVICE_NS,
	FAILED
};

struct disk_work {
	__u64 since_ts;
	__u64 end_sector; /* tells it from a later one at the same address */
	__u32 kind;
	struct source_actor owner;
	char disk[SOURCE_TEXT_SIZE];
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct disk_work);
} queued_bios SEC(".maps"), issued_requests SEC(".maps");

static __always_inline __u64 end_of_bio(struct bio___disk *bio)
{
	return BPF_CORE_READ(bio, bi_iter.bi_sector) +
	       (BPF_CORE_READ(bio, bi_iter.bi_size) >> SECTOR_SHIFT);
}

/* Completing a part of the request does not move it. */
static __always_inline __u64 end_of_request(struct request___disk *request)
{
	return BPF_CORE_READ(request, __sector) +
	       (BPF_CORE_READ(request, __data_len) >> SECTOR_SHIFT);
}

static __always_inline __u32 kind_of(struct bio___disk *bio)
{
	switch (BPF_CORE_READ(bio, bi_opf) & OPERATION_MASK) {
	case OPERATION_READ:
		return READ;
	case OPERATION_WRITE:
		return BPF_CORE_READ(bio, bi_iter.bi_size) ? WRITE : FLUSH;
	case OPERATION_DISCARD:
		return DISCARD;
	default:
		return OTHER;
	}
}

static __always_inline struct gendisk___disk *disk_of(struct bio___disk *bio)
{
	if (bpf_core_field_exists(bio->bi_bdev))
		return BPF_CORE_READ(bio, bi_bdev, bd_disk);
	return BPF_CORE_READ((struct bio___old *)bio, bi_disk);
}

static __always_inline __s64 age_of(const struct disk_work *work)
{
	return (__s64)(bpf_ktime_get_boot_ns() - work->since_ts);
}

static __always_inline void send_begin(const struct disk_work *work, __u64 key, __s64 bytes,
				       __s64 queue_ns)
{
	struct record_source_detail record = {
		.source = { .head = SOURCE_HEAD(disk, work->kind, EDGE_BEGIN, 0),
			    .values = { [BYTES] = bytes, [QUEUE_NS] = queue_ns } },
		.key = key,
		.actor = work->owner,
	};

	__builtin_memcpy(record.source.text, work->disk, sizeof(work->disk));
	source_send(&record.source, WITH_ACTOR, RECORD_LOSS_SOURCES);
}

static __always_inline void send_end(const struct disk_work *work, __u64 key, bool has_failed)
{
	struct record_source_detail record = {
		.source = { .head = SOURCE_HEAD(disk, work->kind, EDGE_END, 0),
			    .values = { [SERVICE_NS] = age_of(work), [FAILED] = has_failed } },
		.key = key,
	};

	__builtin_memcpy(record.source.text, work->disk, sizeof(work->disk));
	source_send(&record.source, WITH_ACTOR, RECORD_LOSS_SOURCES);
}

/* Returns whether it was noted as a flush. */
__noinline int queue_bio(__u64 address)
{
	struct bio___disk *bio = (struct bio___disk *)address;
	struct gendisk___disk *disk = disk_of(bio);
	struct disk_work work;

	__builtin_memset(&work, 0, sizeof(work));
	work.since_ts = bpf_ktime_get_boot_ns();
	work.end_sector = end_of_bio(bio);
	work.kind = kind_of(bio);
	read_actor(current_task(), &work.owner);
	BPF_CORE_READ_STR_INTO(&work.disk, disk, disk_name);
	if (!bpf_map_update_elem(&queued_bios, &address, &work, BPF_ANY))
		return work.kind == FLUSH;
	source_count_loss();
	return false;
}

/* A flush is never issued: the kernel issues one of its own for all that are waiting. */
__noinline int begin_flush(__u64 bio)
{
	struct disk_work *work = bpf_map_lookup_elem(&queued_bios, &bio);

	if (work)
		send_begin(work, bio, 0, SOURCE_UNKNOWN);
	return 0;
}

SEC("tp_btf/block_getrq")
int on_disk_submit(__u64 *ctx)
{
	__u64 bio = address_of((void *)(bpf_core_type_exists(btf_trace_block_getrq___old)
						? TRACEPOINT_ARG(1)
						: TRACEPOINT_ARG(0)));

	if (!bio)
		return 0;
	if (bpf_map_lookup_elem(&queued_bios, &bio))
		bpf_map_delete_elem(&queued_bios, &bio);
	if (current_is_target() && queue_bio(bio))
		begin_flush(bio);
	return 0;
}

/* Forgets a bio of the request. The first that is known gives the request its owner. */
__noinline int take_bio(__u64 bio, __u64 request, int has_owner)
{
	struct disk_work *queued = bpf_map_lookup_elem(&queued_bios, &bio);

	if (!queued)
		return has_owner;
	if (!has_owner && queued->end_sector == end_of_bio((struct bio___disk *)bio)) {
		has_owner = !bpf_map_update_elem(&issued_requests, &request, queued, BPF_ANY);
		if (!has_owner)
			source_count_loss();
	}
	bpf_map_delete_elem(&queued_bios, &bio);
	return has_owner;
}

/* A request that the driver gave back has no bio left to take, so its slice goes on. */
SEC("tp_btf/block_rq_issue")
int on_disk_issue(__u64 *ctx)
{
	__u64 address = address_of((void *)(bpf_core_type_exists(btf_trace_block_rq_issue___old)
						    ? TRACEPOINT_ARG(1)
						    : TRACEPOINT_ARG(0)));
	struct request___disk *request = (struct request___disk *)address;
	struct bio___disk *bio = BPF_CORE_READ(request, bio);
	struct disk_work *work;
	int has_owner = false;
	__u64 queued_ts;

	for (int i = 0; bio && i < MAX_MERGED_BIOS; i++) {
		has_owner = take_bio((__u64)bio, address, has_owner);
		bio = BPF_CORE_READ(bio, bi_next);
	}
	work = has_owner ? bpf_map_lookup_elem(&issued_requests, &address) : NULL;
	if (!work)
		return 0;
	queued_ts = work->since_ts;
	work->since_ts = bpf_ktime_get_boot_ns();
	work->end_sector = end_of_request(request);
	send_begin(work, address, BPF_CORE_READ(request, __data_len),
		   (__s64)(work->since_ts - queued_ts));
	return 0;
}

/* The status is an errno in older kernels and one byte in newer ones. */
SEC("tp_btf/block_rq_complete")
int BPF_PROG(on_disk_complete, void *completed, __u8 status, unsigned int bytes)
{
	__u64 address = address_of(completed), bio;
	struct request___disk *request = (struct request___disk *)address;
	struct disk_work *work;

	if (bytes < BPF_CORE_READ(request, __data_len))
		return 0;
	work = bpf_map_lookup_elem(&issued_requests, &address);
	if (work) {
		/* An append to a zone, which is among the others, learns its sector only now. */
		if (work->kind == OTHER || work->end_sector == end_of_request(request))
			send_end(work, address, status);
		bpf_map_delete_elem(&issued_requests, &address);
	}
	bio = (__u64)BPF_CORE_READ(request, bio);
	work = bpf_map_lookup_elem(&queued_bios, &bio);
	if (work) {
		bool was_refused = work->kind != FLUSH && status;

		/* The driver failed it without taking it, so it has no slice yet. */
		if (was_refused) {
			send_begin(work, bio, bytes, age_of(work));
			work->since_ts = bpf_ktime_get_boot_ns();
		}
		if (was_refused || work->kind == FLUSH)
			send_end(work, bio, status);
		bpf_map_delete_elem(&queued_bios, &bio);
	}
	return 0;
}
