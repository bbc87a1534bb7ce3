/* Uprobes: the entries and exits of functions, and USDT probes. These run preemptibly. */
#include "held_spans.h"
#include "probe_args.h"
#include "reads.h"
#include "tracking.h"

#define MAX_RETURN_PROBES 64 /* on a thread; the kernel silently sets no more */
#define GO_STACK_TOP_OFFSET 8

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct probe_site);
} probe_sites SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct site_key);
	__type(value, __u32);
} site_indexes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} probe_hits SEC(".maps");

struct probe_omissions probe_omissions SEC(".data") = {};

/* Cookies came in 5.15 (82e6b1eee6a8). Without them, the kernel's dispatcher says which probe. */
static __always_inline struct probe_site *site_of(struct pt_regs *regs, __u64 key_flag)
{
	struct task_struct *task = current_task();
	struct uprobe_dispatch_data *dispatch;
	struct site_key key;
	__u32 index, *found;

	if (settings.probes_have_cookies) {
		index = bpf_get_attach_cookie(regs);
		return bpf_map_lookup_elem(&probe_sites, &index);
	}
	dispatch = (void *)BPF_CORE_READ(task, utask, vaddr);
	key.inode = BPF_CORE_READ(dispatch, tu, inode, i_ino);
	key.offset = BPF_CORE_READ(dispatch, tu, offset) | key_flag;
	found = bpf_map_lookup_elem(&site_indexes, &key);
	return found ? bpf_map_lookup_elem(&probe_sites, found) : NULL;
}

/* The stack has no room for a gap's report beside a probe's record, so on_hit makes that first. */
static __always_inline void send_probe(struct record *record, __u64 size, enum record_loss kind)
{
	if (!ring_write(record, size, kind, false))
		note_missed(record->tid);
}

static __always_inline __u64 trampoline_address(void)
{
	struct task_struct *task = current_task();
	struct mm_struct *memory = READ(task, mm);
	struct xol_area *area = READ(memory, uprobes_state.xol_area);

	return READ(area, vaddr);
}

static __always_inline struct uprobe_task *current_uprobe_state(void)
{
	struct task_struct *task = current_task();

	return READ(task, utask);
}

/*
 * A return probe, which may be another recording's, swaps the return address for its trampoline.
 * This gives the real one, so that a frame looks the same at its entry and at its exit.
 */
__noinline __u64 see_past_return_probe(__u64 address, __u64 stack_pointer)
{
	struct uprobe_task *state = current_uprobe_state();
	struct return_instance *pending = READ(state, return_instances);

	if (!pending || address != trampoline_address())
		return address;
	/* A longjmp leaves those of deeper frames behind. */
	for (int i = 0; pending && i < MAX_RETURN_PROBES; i++) {
		if (BPF_CORE_READ(pending, stack) >= stack_pointer)
			return BPF_CORE_READ(pending, orig_ret_vaddr);
		pending = BPF_CORE_READ(pending, next);
	}
	return address;
}

/* Go moves stacks and goroutines, so there a frame is its distance from the stack's top. */
static __always_inline void read_frame(struct pt_regs *saved, const struct probe_site *site,
				       struct record_probe *record)
{
	__u64 stack_pointer = saved->sp + site->frame_size, top = 0;
	__u8 roles = site->roles;

	record->stack_pointer = stack_pointer;
	record->result = (__s64)saved->RESULT_REGISTER;
	if (roles & SITE_EXIT_RETURNED)
		record->stack_pointer -= RETURN_POPS;
	else
		record->return_address =
			see_past_return_probe(return_address(saved, stack_pointer), stack_pointer);
	if (!(roles & SITE_GO))
		return;
	record->goroutine = BPF_CORE_READ(saved, GOROUTINE_REGISTER);
	bpf_probe_read_user(&top, sizeof(top), (void *)record->goroutine + GO_STACK_TOP_OFFSET);
	record->stack_pointer -= top;
}

static __always_inline struct held_span_key key_of(const struct record_probe *record)
{
	return (struct held_span_key){
		.owner = record->goroutine ? record->goroutine : record->head.tid,
		.stack_pointer = record->stack_pointer,
		.pid = bpf_get_current_pid_tgid() >> 32,
	};
}

/* Whether the function that this fragment was split from has just called it. */
static __always_inline bool is_called_by_head(struct pt_regs *regs, const struct probe_site *site,
					      __u64 return_address)
{
	__u64 offset = return_address - regs->PC_REGISTER;

	/* A return address follows its call, so it is the byte before that lies in the head. */
	for (__u32 i = 0; i < site->head_count && i < MAX_FRAGMENT_HEADS; i++)
		if (offset - site->heads[i].offset - 1 < site->heads[i].size)
			return true;
	return false;
}

/* Whether an entry in the frame of a held call goes on with that call. */
static __always_inline bool continues(const struct probe_site *site, __u32 held_probe)
{
	if (held_probe == site->probe)
		return site->reenters;
	for (__u32 i = 0; i < site->head_count && i < MAX_FRAGMENT_HEADS; i++)
		if (site->heads[i].probe == held_probe)
			return true;
	return false;
}

/* Returns whether there was room. */
static __always_inline bool hold_span(struct record_probe *record, const struct probe_site *site)
{
	struct held_span_key key = key_of(record);

	record->start_ts = record->head.ts;
	record->head.flags = site->uses_return_probe ? SITE_EXIT_RETURNED : 0;
	for (int sharer = 0; sharer < MAX_FRAME_SHARERS; sharer++) {
		struct record_probe *held;

		key.sharer = sharer;
		held = bpf_map_lookup_elem(&held_spans, &key);
		/* One that returns elsewhere was left by an exception, a longjmp or an exec. */
		if (held && held->return_address == record->return_address) {
			if (continues(site, held->head.small))
				return true;
			/* Another function that will return to the same place made a tail call. */
			if (held->head.small != record->head.small)
				continue;
		}
		return !bpf_map_update_elem(&held_spans, &key, record, BPF_ANY);
	}
	return false;
}

static __always_inline void release_spans(const struct record_probe *exit, __u8 roles)
{
	struct held_span_key key = key_of(exit);

	for (int sharer = MAX_FRAME_SHARERS - 1; sharer >= 0; sharer--) {
		struct record_probe *held;

		key.sharer = sharer;
		held = bpf_map_lookup_elem(&held_spans, &key);
		if (!held || held->head.flags != (roles & SITE_EXIT_RETURNED))
			continue;
		if (exit->head.ts - held->start_ts >= settings.min_duration_ns &&
		    (held->head.flags || held->return_address == exit->return_address)) {
			held->head = (struct record){ RECORD_SPAN, roles, held->head.small,
						      exit->head.tid, exit->head.ts };
			held->result = exit->result;
			send_probe(&held->head, sizeof(*held), RECORD_LOSS_PROBES);
		}
		bpf_map_delete_elem(&held_spans, &key);
	}
}

/* Not inlined, so that the record is not on the stack while a task is described. */
static __noinline void report(struct pt_regs *regs, const struct probe_site *site)
{
	struct record_probe record = { .head = { RECORD_PROBE, site->roles, site->probe,
						 current_tid(), 0 } };
	bool begins = site->roles & (SITE_ENTRY | SITE_INSTANT | SITE_USDT_BEGIN);
	bool is_function = site->roles & (SITE_ENTRY | SITE_EXIT);
	__u64 size = read_args(regs, site, &record);

	if (is_function || site->has_fragments_or_heads)
		read_frame(regs, site, &record);
	if (is_called_by_head(regs, site, record.return_address))
		record.head.flags &= ~(SITE_ENTRY | SITE_INSTANT);
	record.head.ts = bpf_ktime_get_boot_ns();
	if (!is_function || !settings.min_duration_ns) {
		send_probe(&record.head, size, begins ? RECORD_LOSS_PROBES : RECORD_LOSS_RETURNS);
		return;
	}
	if ((record.head.flags & SITE_ENTRY) && !hold_span(&record, site))
		__sync_fetch_and_add(&probe_omissions.without_room, 1);
	if (site->roles & SITE_EXIT)
		release_spans(&record, site->roles);
}

static __always_inline __u32 pending_return_probes(void)
{
	struct uprobe_task *state = current_uprobe_state();

	return READ(state, depth);
}

/*
 * From 6.13 a program's stack may be one for each CPU, which a probe that was
 * preempted would share with the next. A program that holds a tail call keeps the task's own.
 * The call is never reached and has no map, since a program that sleeps may not have one.
 */
static __always_inline void keep_own_stack(struct pt_regs *regs)
{
	if (settings.never_set)
		bpf_tail_call(regs, NULL, 0);
}

static __always_inline int on_hit(struct pt_regs *regs, __u64 key_flag)
{
	struct probe_site *site;
	struct cpu_state *cpu_state;
	__u32 probe;
	__u64 *hits;

	if ((track_current(current_tid()) & (TAG_TRACED | TAG_OWN)) != TAG_TRACED)
		return 0;
	keep_own_stack(regs);
	site = site_of(regs, key_flag);
	if (!site)
		return 0;
	probe = site->probe;
	hits = bpf_map_lookup_elem(&probe_hits, &probe);
	if (hits && (site->roles & (SITE_ENTRY | SITE_INSTANT | SITE_USDT_BEGIN)))
		__sync_fetch_and_add(hits, 1);
	if (site->uses_return_probe && pending_return_probes() >= MAX_RETURN_PROBES) {
		__sync_fetch_and_add(&probe_omissions.without_return, 1);
		return 0;
	}
	cpu_state = this_cpu_state();
	if (cpu_state && cpu_state->gap_start)
		report_gap(bpf_ktime_get_boot_ns());
	report(regs, site);
	return 0;
}

SEC("uprobe")
int on_probe(struct pt_regs *regs)
{
	return on_hit(regs, 0);
}

SEC("uretprobe")
int on_return_probe(struct pt_regs *regs)
{
	return on_hit(regs, SITE_KEY_RETURN);
}
