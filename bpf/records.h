/*
 * What the BPF programs and user space share: settings going in, records coming out.
 * Records name a task by its kernel tid, the one in the first PID namespace.
 */
#pragma once

#include "call_records.h"
#include "source_records.h"
#include "stack_records.h"
#include "wait_records.h"

#define PROGRAMS_LICENSE "Dual BSD/GPL"

#define COMM_SIZE 16
#define RECORD_PATH_MAX 4096
#define RECORD_EXE_MAX 1024
#define RECORD_ARGS_MAX 4096
/* An exec also keeps the end of a longer command line, where a compiler's source file is. */
#define RECORD_ARGS_END_MAX 3072
#define RECORD_ARGS_CUT "..."
#define MAX_TARGET_PIDS 64
#define MAX_NESTED_IDS 4

/*
 * A helper that no kernel has. The loader turns its calls into calls of bpf_rdonly_cast, since
 * bpftool 7.1 cannot link two files that both declare a kernel function. It also fills in the
 * type's id, since libbpf relocates against an excerpt of the kernel's BTF, with other ids.
 */
#define CAST_PLACEHOLDER 0x77656674
#define CAST_TO_NUMBER 0x77656675
#define CAST_TO_REGISTERS 0x77656676

enum target_kind {
	TARGET_COMMAND,
	TARGET_PIDS,
	TARGET_CGROUP,
	TARGET_NODE,
};

struct settings {
	__u64 min_duration_ns;
	__u64 cgroup_id;
	__u64 long_block_ns;	     /* a block this long gets its stack; 0 for none */
	__s64 preempt_count_from_rq; /* x86: distance between two per-CPU variables, or 0 */
	__s64 timers_from_rq;	     /* likewise, on any architecture */
	__u32 target;
	__u32 target_pids[MAX_TARGET_PIDS]; /* as weft's PID namespace numbers them */
	__u32 target_pid_count;
	__u32 command_pid; /* under --with-command, or 0 */
	__u32 own_pid;
	__u32 pid_namespace;
	__u32 wakeup_bytes;
	__u32 stack_discount;	/* so many bytes of a stack count as one towards that */
	__u32 stack_room_bytes; /* a ring that holds more takes no stack */
	__u32 slot_count;	/* of each CPU: a power of two, or 0 */
	__u32 caller_uid;
	__u32 prctl_nr[ABI_COUNT];
	__u8 inherit;
	__u8 takes_callers_marks;
	__u8 holds_spans;
	__u8 record_text;
	__u8 switch_has_state;
	__u8 record_unknown_syscalls;
	__u8 probes_have_cookies;
	__u8 probes_may_sleep;
	__u8 never_set; /* guards code that the compiler must keep and the verifier must skip */
	__u8 copy_user_stacks; /* for unwinding in user space, or else walk frame pointers */
	__u8 hooks_resumption; /* so a block's stack is taken at its end, and only if it was long */
	__u8 takes_waker_stacks;
	/* In this order, all that a common call needs lies in one page. */
	__u8 call_waits[ABI_COUNT][SYSCALL_NR_LIMIT]; /* enum call_wait */
	struct syscall_rule rules[ABI_COUNT][SYSCALL_NR_LIMIT];
};

enum record_loss {
	RECORD_LOSS_SCHED,
	RECORD_LOSS_SYSCALLS,
	RECORD_LOSS_PROBES,
	RECORD_LOSS_SAMPLES,
	RECORD_LOSS_TASKS,
	RECORD_LOSS_IRQS,
	RECORD_LOSS_RETURNS, /* the call's entry is what counts it as recorded or lost */
	RECORD_LOSS_SOURCES,
	RECORD_LOSS_KINDS,
	RECORD_LOSS_UNCOUNTED = RECORD_LOSS_KINDS,
};

enum slot_writer {
	WRITER_ENTER,
	WRITER_RETURN,
	WRITER_SWITCH,
	WRITER_WAKING,
	SLOT_WRITERS,
};

/* The collector is woken this many times for each round of the slots. */
#define SLOT_BELLS 4

/* A bit for each phase or operation of which a mark was lost, by mark_bit(). */
#define LOST_MARK_WORDS 4
struct lost_marks {
	__u64 bits[LOST_MARK_WORDS];
	__u64 last_ts;
};

/* What small hooks note for the next wake-up on their CPU. */
struct softirq_notes {
	__u32 vector;
	__u32 queued_by;    /* the thread whose packet waits for the next softirq */
	__u32 delivered_by; /* the thread whose packet this softirq delivers */
};

/* Likewise for the next switch. */
struct dirtier_note {
	__u32 tid, pages;
	__u64 ts;
};

/*
 * The hot programs need only the first cache line, and the collector writes only the last two.
 * Neighbouring CPUs never share one.
 */
struct cpu_state {
	__u64 gap_start; /* when the ring first refused a record; 0 once that is reported */
	__u32 slot_head, last_seen_tail;
	__u8 writing[SLOT_WRITERS];
	__u32 unsignalled_bytes;
	/* These are 0 until they are first needed. */
	__u64 preempt_count_address, timers_address;
	__u64 user_regs_offset; /* in any kernel stack */
	struct softirq_notes softirq;
	__u32 padding;
	__u64 lost[RECORD_LOSS_KINDS];
	struct lost_marks lost_marks; /* in the open gap */
	struct dirtier_note dirtier;
	__u32 tail_padding[17];
	__u32 slot_tail;
};

#define SWITCH_PREEMPTED 0x08
#define SWITCH_TO_IDLE 0x10
#define SWITCH_FROM_OWN 0x20 /* a thread of weft, whose syscalls are not recorded */
#define SWITCH_FROM_IDLE 0x40

/* tid is the outgoing task and small its raw state. A task that is not traced has tid 0. */
struct record_switch {
	struct record head;
	__u32 next_tid;
	__s16 syscall_nr;
	__u8 prev_prio; /* plus one, since deadline tasks have -1 */
	__u8 next_prio;
	__u64 wait_key;
};

#define WAKING_HARDIRQ 0x01
#define WAKING_SOFTIRQ 0x02
#define WAKING_BY_TIMER 0x04
#define WAKING_BY_DISK 0x08
#define WAKING_BY_NETWORK 0x10
#define WAKING_TO_DIE 0x20 /* it is killed, or its process exits */

/* tid is the waker and small the CPU where the woken task last ran. */
struct record_waking {
	struct record head;
	__u32 woken_tid;
	__s32 prio;
	__u64 wait_key; /* of the descriptor that ends a poll, or of a quota that is used up */
};

enum task_origin {
	TASK_FOUND,    /* by another event, when it was new to us or had changed */
	TASK_LISTED,   /* by a census */
	TASK_RELISTED, /* by a census, having been described before */
	TASK_BORN,
};

#define TASK_IS_TRACED 0x08
#define TASK_IS_EXITING 0x10
#define TASK_IS_KERNEL 0x20
#define TASK_IS_ON_CPU 0x40
#define TASK_MISSED_RECORDS 0x80

/* small is the origin. In a census, the collector appends a call's details and the command line. */
struct record_task {
	struct record head;
	__u64 start_ts;
	__u64 process_start_ts;
	__u32 visible_tid; /* the visible ids are those of weft's PID namespace */
	__u32 visible_pid;
	__u32 visible_ppid;
	__u32 exit_word;   /* the low half of the address that a join waits on */
	__u32 creator_tid; /* of a birth, if that task is traced */
	__u32 uid;
	__u32 nested_tids[MAX_NESTED_IDS]; /* in the namespaces below weft's, ending at 0 */
	__u32 nested_pids[MAX_NESTED_IDS];
	char comm[COMM_SIZE];
	char process_comm[COMM_SIZE];
	__u32 state; /* from here on, only in a census */
	__u32 cpu;
	__s32 prio;
	__u32 path_size;
	struct call_args call; /* what a blocked task is in */
	__u64 path_address;
	char text[];
};

/* small is the size of the executable's path, which the arguments follow. */
struct record_exec {
	struct record head;
	__u32 uid;
	__u32 padding;
	char text[];
};

struct record_rename {
	struct record head;
	char comm[COMM_SIZE];
};

struct record_exit {
	struct record head;
	__u32 uid;
	__u32 padding;
};

struct record_gap_end {
	struct record head;
	__u64 lost[RECORD_LOSS_KINDS]; /* on this CPU since recording began */
	struct lost_marks lost_marks;
};

struct record_clocks {
	struct record head;
	__u64 monotonic_ns;
	__u64 realtime_ns;
};

#define MAX_PROBE_ARGS 6
#define MAX_PROBE_TEXTS 2
#define PROBE_TEXT_SIZE 112

enum probe_arg_location {
	FROM_REGISTER,
	FROM_MEMORY, /* at register + index * scale + constant */
	FROM_CONSTANT,
};

/* Registers are named by their offsets in the kernel's saved set. */
struct probe_arg {
	__s64 constant;
	__u16 base_register;
	__u16 index_register;
	__u8 scale;
	__u8 location; /* enum probe_arg_location */
	__u8 size;
	__u8 is_signed;
};

/* What a probed instruction is. One can be both a function's entry and its exit. */
#define SITE_ENTRY 0x01
#define SITE_EXIT 0x02
#define SITE_EXIT_BY_JUMP 0x04	/* a tail call to where no probe can follow */
#define SITE_EXIT_RETURNED 0x08 /* a kernel return probe, which fires after the return */
#define SITE_INSTANT 0x10
#define SITE_USDT_BEGIN 0x20
#define SITE_USDT_END 0x40
#define SITE_GO 0x80

/* The code of a function that goes on into a fragment, which the compiler has split off. */
#define MAX_FRAGMENT_HEADS 8
struct fragment_head {
	__s32 offset; /* from the fragment's entry */
	__u32 size;
	__u32 probe;
};

struct probe_site {
	__u16 probe;
	__u8 roles;
	__u8 arg_count;
	__u8 text_args[MAX_PROBE_TEXTS]; /* which arguments point to text, from 1; or 0 */
	__u8 reenters;			 /* the function jumps to its own first instruction */
	__u8 uses_return_probe;
	__u8 has_fragments_or_heads;
	__u8 head_count;
	__u32 frame_size; /* how far the function has lowered the stack pointer by now */
	struct fragment_head heads[MAX_FRAGMENT_HEADS];
	struct probe_arg args[MAX_PROBE_ARGS];
};

/* How a site is found on kernels without BPF cookies. */
struct site_key {
	__u64 inode;
	__u64 offset; /* with SITE_KEY_RETURN for a return probe */
};

#define SITE_KEY_RETURN (1ULL << 63)

/*
 * flags are the site's roles and small its probe. A frame is its stack pointer and return address
 * at entry. The record stops after the arguments that the site has. With a minimum duration,
 * RECORD_SPAN is a whole slow call, RECORD_OPEN_SPAN one that is still going, and RECORD_LEFT_SPAN
 * one that its thread is about to leave by exiting or by exec.
 */
struct record_probe {
	struct record head;
	__u64 goroutine;
	__u64 stack_pointer;
	__u64 return_address;
	__s64 result;
	__u64 start_ts;
	__s64 values[MAX_PROBE_ARGS];
	char texts[MAX_PROBE_TEXTS][PROBE_TEXT_SIZE];
};

/* Tail calls put several probed functions in one frame. */
#define MAX_FRAME_SHARERS 3

struct held_span_key {
	__u64 owner; /* a tid or a goroutine */
	__u64 stack_pointer;
	__u32 sharer;
	__u32 pid;
};

/* A thread has left its program, by exiting or by exec, and with it any spans that are held. */
struct departure {
	__u64 ts;
	__u32 tid;
	__u32 ended_pid; /* if it was the last thread, so that the goroutines go too; or 0 */
};

/* Calls that the programs could not follow, since recording began. */
struct probe_omissions {
	__u64 without_room;
	__u64 without_return;
};

/* From version on, this is struct weft_mark of include/weft.h. */
struct record_mark {
	struct record head;
	__u32 version;
	__u32 kind;
	__u64 id;
	__u64 value_bits;
	char name[128];
};

#define MARK_MAGIC 0x77656674
#define MARK_VERSION 1
#define MARK_PHASE_BEGIN 1
#define MARK_PHASE_END 2
#define MARK_SUBMIT 5
#define MARK_DONE 7

/* Phases have the first half of the bits, by name. Operations have the rest, by name and id. */
static inline __attribute__((always_inline)) __u32 mark_bit(const struct record_mark *mark)
{
	const __u32 half = LOST_MARK_WORDS * 64 / 2;
	__u32 hash = 0;

	for (__u32 i = 0; i < sizeof(mark->name) - 1 && mark->name[i]; i++)
		hash = hash * 31 + (__u8)mark->name[i];
	return mark->kind <= MARK_PHASE_END ? hash % half : half + (hash + mark->id) % half;
}

/* A switch, a waking, or an entry or a return without its path. */
union slot {
	struct record head;
	struct record_switch switched;
	struct record_waking waking;
	__u64 words[4];
};

_Static_assert(sizeof(struct cpu_state) == 256, "cpu_state must fill four cache lines");
_Static_assert(sizeof(struct record_switch) == 32, "a hot record grew");
_Static_assert(sizeof(struct record_waking) == 32, "a hot record grew");
_Static_assert(sizeof(struct record_task) == 160, "record_task must have no hidden padding");
