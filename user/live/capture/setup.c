#include "live/capture/setup.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/call_waits.h"
#include "live/sources/loading.h"
#include "live/syscalls/table.h"
#include "weft.skel.h"

#define MAX_HELD_CALLS 65536
#define MAX_HELD_SPANS 65536
#define DEPARTURE_BYTES MIB
#define MAX_BLOCKED_STACKS 2048
#define STACKS_SHARE 2
#define SLOTS_SHARE 4
#define MAX_SLOT_BYTES (4 * MIB)
#define WAKEUPS_PER_RING 8
#define MAX_WAKEUP_BYTES (256 * KIB)
/* A wake-up interrupts the target, and a few stacks would bring one on. */
#define MAX_STACK_WAKEUP_BYTES (2 * MIB)
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct twins setup__twins(const struct weft_bpf *bpf)
{
	return (struct twins){ {
		{ bpf->progs.on_syscall_entry, bpf->progs.on_syscall_entry_by_perf,
		  HOOK_SYSCALL_ENTRY },
		{ bpf->progs.on_syscall_exit, bpf->progs.on_syscall_exit_by_perf,
		  HOOK_SYSCALL_EXIT },
		{ bpf->progs.on_exec, bpf->progs.on_exec_by_perf, HOOK_EXEC },
		{ bpf->progs.on_exit, bpf->progs.on_exit_by_perf, HOOK_EXIT },
		{ bpf->progs.on_rename, bpf->progs.on_rename_by_perf, HOOK_RENAME },
	} };
}

int setup__check_support(const struct capture_config *config, struct kernel_types **types,
			 struct kernel_support *support)
{
	int error;

	if (!support__has_privilege())
		return log__fail(EPERM, "recording needs privileges: %s",
				 support__privilege_advice);
	error = kernel_types__read(types);
	if (error)
		return log__fail(-error, "cannot read the kernel's BTF at %s (%s); %s",
				 KERNEL_BTF_PATH, strerror(-error), support__btf_advice);
	support__deduce(*types, support);
	if (!support->ring_buffers || !support->task_iterator)
		return log__fail(ENOTSUP, "this kernel lacks BPF ring buffers or iterators; %s",
				 support__kernel_advice);
	if (!support->sched_tracepoints)
		return log__fail(ENOTSUP, "this kernel has no tracepoints for BPF; it needs "
					  "CONFIG_BPF_EVENTS=y");
	if (config->syscalls.any && !support->syscall_tracepoints)
		return log__fail(ENOTSUP, "this kernel has no syscall tracepoints; pass "
					  "--syscalls none");
	if (config->probes.sites.count && !support->uprobes)
		return log__fail(ENOTSUP,
				 "-f and --usdt need a kernel built with CONFIG_UPROBE_EVENTS=y");
	for (uint32_t id = 0; id < source_count; id++)
		if (source_set__has(config->sources & ~support->sources, id))
			return log__fail(
				ENOTSUP,
				"--events %s needs the tracepoint %s, which this kernel lacks",
				sources[id]->name, sources[id]->tracepoint);
	if (config->probes.reads_text && !support->sleepable_uprobes)
		log__warn("%s", support__string_advice);
	/* Until 6.10 (46ba0e49b642) a link's pid filter passed only a process's first thread. */
	support->uprobe_multi_links &= config->inherit;
	return 0;
}

/* A slot is published by a plain store, which only x86 keeps behind the stores before it. */
static uint32_t count_slots(const struct capture_config *config, uint64_t ring_bytes)
{
#ifdef __x86_64__
	if (config->sched || config->syscalls.any)
		return (uint32_t)(MIN(ring_bytes / SLOTS_SHARE, MAX_SLOT_BYTES) /
				  sizeof(union slot));
#endif
	(void)config;
	(void)ring_bytes;
	return 0;
}

static void write_settings(const struct capture_config *config,
			   const struct kernel_support *support, uint64_t ring_bytes,
			   struct settings *settings)
{
	const struct syscall_info *prctl = syscalls__by_name("prctl");
	uint64_t share = ring_bytes / WAKEUPS_PER_RING, wakeup_bytes = MIN(share, MAX_WAKEUP_BYTES);
	struct stat space;

	*settings = (struct settings){
		.min_duration_ns = config->min_duration_ns,
		.cgroup_id = config->cgroup_id,
		.preempt_count_from_rq = support->preempt_count_from_rq,
		.timers_from_rq = support->timers_from_rq,
		.target = config->target,
		.target_pid_count = config->pid_count,
		.command_pid = config->command_pid,
		.own_pid = (uint32_t)getpid(),
		.pid_namespace = stat("/proc/self/ns/pid", &space) ? FIRST_PID_NAMESPACE
								   : (uint32_t)space.st_ino,
		.wakeup_bytes = (uint32_t)wakeup_bytes,
		.stack_discount = (uint32_t)(MIN(share, MAX_STACK_WAKEUP_BYTES) / wakeup_bytes),
		.stack_room_bytes = (uint32_t)(ring_bytes / STACKS_SHARE),
		.slot_count = count_slots(config, ring_bytes),
		.long_block_ns = config->stacks && config->sched ? config->long_block_ns : 0,
		.copy_user_stacks = config->stacks == STACKS_DWARF,
		.hooks_resumption = support->resumption_tracepoint,
		.takes_waker_stacks = support__tells_interrupts(support),
		.probes_have_cookies = support->cookies,
		.probes_may_sleep = support->sleepable_uprobes && config->probes.reads_text,
		.caller_uid = config->caller_uid,
		.prctl_nr = { (uint32_t)prctl->numbers[ABI_NATIVE],
			      (uint32_t)prctl->numbers[ABI_COMPAT] },
		.inherit = config->inherit,
		.takes_callers_marks = !config->only_targets_mark,
		.holds_spans = config->min_duration_ns && config->probes.sites.count,
		.record_text = config->record_text,
		.switch_has_state = support->switch_has_state,
	};
	memcpy(settings->target_pids, config->pids, sizeof(config->pids));
	syscall_selection__write_rules(&config->syscalls, config->record_text, settings);
	call_waits__write(settings);
}

/* A program that is not loaded costs nothing. Syscall hooks slow every task on the machine. */
static void choose_programs(struct weft_bpf *bpf, const struct capture_config *config,
			    const struct kernel_support *support)
{
	bool tells_wakers = config->sched && support__tells_interrupts(support);
	const struct {
		struct bpf_program *program;
		bool wanted;
	} choices[] = {
		{ bpf->progs.on_switch, config->sched },
		{ bpf->progs.on_unrecorded_switch,
		  !config->sched && config->target != TARGET_NODE },
		{ bpf->progs.on_waking, config->sched },
		{ bpf->progs.list_waits, config->sched },
		{ bpf->progs.note_softirq, config->sched },
		{ bpf->progs.note_packet, tells_wakers && support->network_tracepoints },
		{ bpf->progs.note_dirtier, config->sched && support->writeback_tracepoints },
		{ bpf->progs.on_syscall_entry, config->syscalls.any },
		{ bpf->progs.on_syscall_exit, config->syscalls.any },
		{ bpf->progs.on_cgroup_move, config->target == TARGET_CGROUP },
		{ bpf->progs.on_probe, config->probes.sites.count },
		{ bpf->progs.on_return_probe, config->probes.sites.count },
		{ bpf->progs.count_pipe_end, config->only_lists },
		{ bpf->progs.on_sample, config->stacks },
		{ bpf->progs.on_resumption,
		  config->stacks && config->sched && support->resumption_tracepoint },
		{ bpf->progs.list_blocked, config->stacks && config->sched },
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		bpf_program__set_autoload(choices[i].program, choices[i].wanted);
	bpf_program__set_autoattach(bpf->progs.on_unrecorded_switch, false);
	if (bpf->rodata->settings.probes_may_sleep) {
		bpf_program__set_flags(bpf->progs.on_probe, BPF_F_SLEEPABLE);
		bpf_program__set_flags(bpf->progs.on_return_probe, BPF_F_SLEEPABLE);
	}
	if (support->uprobe_multi_links) {
		bpf_program__set_expected_attach_type(bpf->progs.on_probe, ATTACH_UPROBE_MULTI);
		bpf_program__set_expected_attach_type(bpf->progs.on_return_probe,
						      ATTACH_UPROBE_MULTI);
	}
}

struct bpf_program *setup__source_program(const struct weft_bpf *bpf, uint32_t id, size_t number)
{
	const char *name = number < MAX_SOURCE_PROGRAMS ? sources[id]->programs[number].name : NULL;

	return name ? bpf_object__find_program_by_name(bpf->obj, name) : NULL;
}

static void choose_sources(struct weft_bpf *bpf, const struct capture_config *config,
			   const struct kernel_support *support)
{
	for (uint32_t id = 0; id < source_count; id++) {
		bool is_wanted = capture_config__has_source(config, id) &&
				 source_set__has(support->sources, id);

		source__choose(sources[id], bpf->obj, is_wanted,
			       support->absent_source_programs[id]);
	}
}

static void choose_twins(struct weft_bpf *bpf, bool by_perf)
{
	struct twins twins = setup__twins(bpf);

	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++) {
		bool is_wanted = bpf_program__autoload(twin->raw);

		bpf_program__set_autoload(twin->raw, is_wanted && !by_perf);
		bpf_program__set_autoload(twin->by_perf, is_wanted && by_perf);
		bpf_program__set_autoattach(twin->by_perf, false);
	}
}

static void drop_hooks(struct weft_bpf *bpf)
{
	struct bpf_program *program;

	bpf_object__for_each_program(
		program, bpf->obj) if (bpf_program__expected_attach_type(program) != BPF_TRACE_ITER)
		bpf_program__set_autoload(program, false);
}

/* A map that is not needed keeps its single entry. */
static void size_maps(struct weft_bpf *bpf, const struct capture_config *config, uint32_t cpu_count)
{
	size_t sites = config->probes.sites.count;
	bool takes_stacks = config->stacks && !config->only_lists;
	bool takes_blocks = takes_stacks && config->sched;
	const struct {
		struct bpf_map *map;
		size_t entries;
	} sizes[] = {
		{ bpf->maps.rings, cpu_count },
		{ bpf->maps.cpu_states, cpu_count },
		{ bpf->maps.slots, (size_t)cpu_count * bpf->rodata->settings.slot_count },
		{ bpf->maps.held_calls, config->min_duration_ns ? MAX_HELD_CALLS : 0 },
		{ bpf->maps.held_spans, bpf->rodata->settings.holds_spans ? MAX_HELD_SPANS : 0 },
		{ bpf->maps.departures, bpf->rodata->settings.holds_spans
						? DEPARTURE_BYTES
						: bpf_map__max_entries(bpf->maps.departures) },
		{ bpf->maps.probe_sites, sites },
		{ bpf->maps.site_indexes, sites },
		{ bpf->maps.probe_hits, probe_plan__count(&config->probes) },
		{ bpf->maps.blocked_stacks, takes_blocks && !bpf->rodata->settings.hooks_resumption
						    ? MAX_BLOCKED_STACKS
						    : 0 },
		{ bpf->maps.block_notes, takes_blocks ? BLOCK_NOTES : 0 },
		{ bpf->maps.stack_works, takes_stacks ? 1 + cpu_count * STACK_SLOTS_OF_CPU : 0 },
		{ bpf->maps.described_codes, takes_stacks ? CODE_BUCKETS : 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bpf_map__set_max_entries(sizes[i].map, (uint32_t)MAX(sizes[i].entries, 1));
}

void setup__apply(struct weft_bpf *bpf, const struct setup *setup)
{
	write_settings(setup->config, setup->support, setup->ring_bytes, &bpf->rodata->settings);
	choose_programs(bpf, setup->config, setup->support);
	choose_sources(bpf, setup->config, setup->support);
	choose_twins(bpf, setup->hook_way == HOOKS_BY_PERF);
	if (setup->config->only_lists)
		drop_hooks(bpf);
	size_maps(bpf, setup->config, setup->cpu_count);
}
