/* What /proc says of one task. These print nothing, and none hangs on a task that is stuck. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/vector.h"

#define KERNEL_FUNCTION_SIZE 128

struct task_status {
	char name[64];
	uint32_t pid, parent, thread_count;
	uint32_t own_id; /* in its innermost PID namespace */
	bool is_asleep;
	uint64_t switches;
};

/* The syscall in which a thread sleeps. */
struct open_call {
	bool is_known;
	bool has_moved;	       /* it was seen to be awake, or in no call */
	uint32_t thread_count; /* of its process */
	long nr;
	uint64_t args[6];
	uint64_t switches; /* the thread's count, from before the rest was read */
};

bool inspect__status(uint32_t tid, struct task_status *status);
struct open_call inspect__call(uint32_t tid);

/* Whether the thread has slept ever since that call was read. */
bool inspect__is_still_in(uint32_t tid, const struct open_call *call);

#define MAX_INSPECTED_BYTES 64

bool inspect__memory(uint32_t tid, uint64_t address, void *bytes, size_t size);
bool inspect__kernel_function(uint32_t tid, char name[KERNEL_FUNCTION_SIZE]);

/* Whether `other` maps the file or shared memory that `tid` has at the address. */
bool inspect__shares_memory(uint32_t tid, uint64_t address, uint32_t other);

/* 0 if unknown. */
ino_t inspect__pid_namespace(uint32_t tid);

/* These append, and give 0 or -errno. The first takes a folder whose entries are numbers. */
int inspect__numbers_in(const char *folder, struct u32_vector *numbers);
int inspect__children(uint32_t pid, struct u32_vector *children);
