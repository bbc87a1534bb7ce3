/* The block layer's types, for bpf/sources/disk.bpf.c. vmlinux.h explains the suffixes. */
#pragma once

#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct gendisk___disk {
	char disk_name[32];
};

struct block_device___disk {
	struct gendisk___disk *bd_disk;
};

struct bvec_iter___disk {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio___disk {
	struct bio___disk *bi_next;
	struct block_device___disk *bi_bdev;
	unsigned int bi_opf;
	struct bvec_iter___disk bi_iter;
};

/* Before 5.12 ("block: store a block_device pointer in struct bio"). */
struct bio___old {
	struct gendisk___disk *bi_disk;
};

struct request_queue___disk {
	void *queuedata;
};

struct request___disk {
	unsigned int __data_len;
	__u64 __sector;
	struct bio___disk *bio;
};

#pragma clang attribute pop

/* Both lost their first argument, the queue, in 5.11, and the second also in later 5.10s. */
typedef void (*btf_trace_block_getrq___old)(void *, struct request_queue___disk *,
					    struct bio___disk *, int);
typedef void (*btf_trace_block_rq_issue___old)(void *, struct request_queue___disk *,
					       struct request___disk *);
