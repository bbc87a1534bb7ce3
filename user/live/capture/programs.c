#include "live/capture/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/support.h"
#include "live/syscalls/table.h"
#include "weft.skel.h"

#define MAX_HELD_CALLS 65536
#define MAX_HELD_SPANS 65536
#define DEPARTURE_BYTES MIB
#define MAX_BLOCKED_STACKS 2048
#define SLOTS_SHARE 4
#define MAX_SLOT_BYTES (4 * MIB)
#define MAX_WAKEUP_BYTES (256 * KIB)
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct programs {
	struct weft_bpf *bpf;
	struct cpu_state *cpu_states;
	union slot *slots;
	size_t cpu_states_size, slots_size;
	bool traces_whole_node;
	struct hooks hooks;
	struct buffer hook_fds;
};

/* A hook's two programs, of which one is loaded. */
#define TWIN_COUNT 6
struct twins {
	struct twin {
		struct bpf_program *raw, *by_perf;
		enum hook hook;
	} of[TWIN_COUNT];
};

static struct twins twins_of(const struct weft_bpf *bpf)
{
	return (struct twins){ {
		{ bpf->progs.on_syscall_entry, bpf->progs.on_syscall_entry_by_perf,
		  HOOK_SYSCALL_ENTRY },
		{ bpf->progs.on_syscall_exit, bpf->progs.on_syscall_exit_by_perf,
		  HOOK_SYSCALL_EXIT },
		{ bpf->progs.on_exec, bpf->progs.on_exec_by_perf, HOOK_EXEC },
		{ bpf->progs.on_exit, bpf->progs.on_exit_by_perf, HOOK_EXIT },
		{ bpf->progs.on_rename, bpf->progs.on_rename_by_perf, HOOK_RENAME },
		{ bpf->progs.on_mark, bpf->progs.on_mark_by_perf, HOOK_RENAME },
	} };
}

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return log__is_verbose() && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
}

static int check_support(const struct capture_config *config, struct kernel_support *support)
{
	int error;

	if (!support__has_privilege())
		return log__fail(EPERM, "recording needs privileges: %s",
				 support__privilege_advice);
	error = support__probe(support);
	if (error)
		return log__fail(-error, "cannot read the kernel's BTF at %s (%s); %s",
				 KERNEL_BTF_PATH, strerror(-error), support__btf_advice);
	if (!support->ring_buffers || !support->task_iterator)
		return log__fail(ENOTSUP, "this kernel lacks BPF ring buffers or iterators; %s",
				 support__kernel_advice);
	if (!support->sched_tracepoints)
		return log__fail(ENOTSUP, "this kernel has no tracepoints for BPF; it needs "
					  "CONFIG_BPF_EVENTS=y");
	if (config->syscalls.any && !support->syscall_tracepoints)
		return log__fail(ENOTSUP, "this kernel has no syscall tracepoints; pass "
					  "--syscalls none");
	if (config->probes.sites.size && !support->uprobes)
		return log__fail(ENOTSUP,
				 "-f and --usdt need a kernel built with CONFIG_UPROBE_EVENTS=y");
	for (uint32_t id = 0; id < source_count; id++)
		if (source_set__has(config->sources & ~support->sources, id))
			return log__fail(ENOTSUP,
					 "--%s needs the tracepoint %s, which this kernel lacks",
					 sources[id]->option, sources[id]->tracepoint);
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
	struct stat space;

	*settings = (struct settings){
		.min_duration_ns = config->min_duration_ns,
		.cgroup_id = config->cgroup_id,
		.preempt_count_from_rq = support->preempt_count_from_rq,
		.target = config->target,
		.target_pid_count = config->pid_count,
		.own_pid = (uint32_t)getpid(),
		.pid_namespace = stat("/proc/self/ns/pid", &space) ? FIRST_PID_NAMESPACE
								   : (uint32_t)space.st_ino,
		.wakeup_bytes = (uint32_t)MIN(ring_bytes / 8, MAX_WAKEUP_BYTES),
		.slot_count = count_slots(config, ring_bytes),
		.long_block_ns = config->stacks && config->sched ? config->long_block_ns : 0,
		.copy_user_stacks = config->stacks == STACKS_DWARF,
		.probes_have_cookies = support->cookies,
		.probes_may_sleep = support->sleepable_uprobes && config->probes.reads_text,
		.caller_uid = config->caller_uid,
		.prctl_nr = { (uint32_t)prctl->numbers[ABI_NATIVE],
			      (uint32_t)prctl->numbers[ABI_COMPAT] },
		.inherit = config->inherit,
		.takes_callers_marks = !config->only_targets_mark,
		.holds_spans = config->min_duration_ns && config->probes.sites.size,
		.record_text = config->record_text,
		.switch_has_state = support->switch_has_state,
	};
	memcpy(settings->target_pids, config->pids, sizeof(config->pids));
	syscall_selection__write_rules(&config->syscalls, config->record_text, settings);
}

/* A program that is not loaded costs nothing. Syscall hooks slow every task on the machine. */
static void choose_programs(struct weft_bpf *bpf, const struct capture_config *config,
			    const struct kernel_support *support)
{
	const struct {
		struct bpf_program *program;
		bool wanted;
	} choices[] = {
		{ bpf->progs.on_switch, config->sched },
		{ bpf->progs.on_waking, config->sched },
		{ bpf->progs.on_syscall_entry, config->syscalls.any },
		{ bpf->progs.on_syscall_exit, config->syscalls.any },
		{ bpf->progs.on_cgroup_move, config->target == TARGET_CGROUP },
		{ bpf->progs.on_probe, config->probes.sites.size },
		{ bpf->progs.on_return_probe, config->probes.sites.size },
		{ bpf->progs.on_sample, config->stacks },
		{ bpf->progs.list_blocked, config->stacks && config->sched },
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		bpf_program__set_autoload(choices[i].program, choices[i].wanted);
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

static struct bpf_program *program_of(const struct weft_bpf *bpf, uint32_t id, size_t number)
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

		for (size_t i = 0; program_of(bpf, id, i); i++)
			bpf_program__set_autoload(program_of(bpf, id, i), is_wanted);
	}
}

static void choose_twins(struct weft_bpf *bpf, bool by_perf)
{
	struct twins twins = twins_of(bpf);

	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++) {
		bool is_wanted = bpf_program__autoload(twin->raw);

		bpf_program__set_autoload(twin->raw, is_wanted && !by_perf);
		bpf_program__set_autoload(twin->by_perf, is_wanted && by_perf);
		bpf_program__set_autoattach(twin->by_perf, false);
	}
}

/* A map that is not needed keeps its single entry. */
static void size_maps(struct weft_bpf *bpf, const struct capture_config *config, uint32_t cpu_count)
{
	size_t sites = BUFFER_COUNT(&config->probes.sites, struct planned_site);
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
		{ bpf->maps.blocked_stacks,
		  config->stacks && config->sched ? MAX_BLOCKED_STACKS : 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bpf_map__set_max_entries(sizes[i].map, (uint32_t)MAX(sizes[i].entries, 1));
}

static int report_refusal(const char *action, int error)
{
	if (error == -EPERM)
		return log__fail(
			EPERM,
			"the kernel does not permit weft to %s its BPF programs; a container, a "
			"user namespace or kernel lockdown can cause that, and before Linux 5.11 "
			"so can a low `ulimit -l` without CAP_SYS_RESOURCE",
			action);
	return log__fail(-error,
			 "cannot %s the BPF programs (%s); -v shows the kernel's log, and "
			 "`weft doctor` what is supported",
			 action, strerror(-error));
}

static void *map_array(const struct bpf_map *map, size_t size, int protection)
{
	void *mapped = mmap(NULL, size, protection, MAP_SHARED, bpf_map__fd(map), 0);

	return mapped == MAP_FAILED ? NULL : mapped;
}

static int load(struct programs *programs, const struct capture_config *config, uint32_t cpu_count,
		uint64_t ring_bytes)
{
	struct kernel_support support;
	struct weft_bpf *bpf;
	int error = check_support(config, &support);

	if (error)
		return error;
	bpf = programs->bpf = weft_bpf__open();
	if (!bpf)
		return report_refusal("open", -errno);
	write_settings(config, &support, ring_bytes, &bpf->rodata->settings);
	choose_programs(bpf, config, &support);
	choose_sources(bpf, config, &support);
	programs->traces_whole_node = config->target == TARGET_NODE;
	programs->hooks = hooks__choose(support.preemptible_tracepoints);
	choose_twins(bpf, programs->hooks.way == HOOKS_BY_PERF);
	size_maps(bpf, config, cpu_count);
	error = weft_bpf__load(bpf);
	if (error)
		return report_refusal("load", error);
	programs->cpu_states_size = cpu_count * sizeof(struct cpu_state);
	programs->slots_size = bpf_map__max_entries(bpf->maps.slots) * sizeof(union slot);
	programs->cpu_states =
		map_array(bpf->maps.cpu_states, programs->cpu_states_size, PROT_READ | PROT_WRITE);
	programs->slots = map_array(bpf->maps.slots, programs->slots_size, PROT_READ);
	return programs->cpu_states && programs->slots
		       ? 0
		       : log__errno("cannot map the CPUs' counters and slots");
}

int programs__load(const struct capture_config *config, uint32_t cpu_count, uint64_t ring_bytes,
		   struct programs **loaded)
{
	struct programs *programs = calloc(1, sizeof(*programs));
	int error;

	if (!programs)
		return log__out_of_memory();
	libbpf_set_print(print_libbpf);
	error = load(programs, config, cpu_count, ring_bytes);
	if (error) {
		programs__destroy(programs);
		return error;
	}
	*loaded = programs;
	return 0;
}

static int attach_by_perf(struct programs *programs)
{
	struct twins twins = twins_of(programs->bpf);

	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++) {
		int fd;

		if (!bpf_program__autoload(twin->by_perf))
			continue;
		fd = hooks__attach(&programs->hooks, twin->hook, bpf_program__fd(twin->by_perf));
		if (fd < 0)
			return fd;
		if (buffer__append(&programs->hook_fds, &fd, sizeof(fd))) {
			close(fd);
			return -ENOMEM;
		}
	}
	return 0;
}

int programs__attach(struct programs *programs)
{
	int error = attach_by_perf(programs);

	if (!error)
		error = weft_bpf__attach(programs->bpf);
	return error ? report_refusal("attach", error) : 0;
}

void programs__destroy(struct programs *programs)
{
	if (!programs)
		return;
	if (programs->cpu_states)
		munmap(programs->cpu_states, programs->cpu_states_size);
	if (programs->slots)
		munmap(programs->slots, programs->slots_size);
	for (size_t i = 0; i < BUFFER_COUNT(&programs->hook_fds, int); i++)
		close(BUFFER_ITEMS(&programs->hook_fds, int)[i]);
	buffer__free(&programs->hook_fds);
	weft_bpf__destroy(programs->bpf);
	free(programs);
}

void programs__set_recording(struct programs *programs, bool recording)
{
	__atomic_store_n(&programs->bpf->data->recording, recording, __ATOMIC_SEQ_CST);
}

int programs__rings_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->bpf->maps.rings);
}

int programs__phase_alerts_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->bpf->maps.phase_alerts);
}

int programs__held_calls_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->bpf->maps.held_calls);
}

const union slot *programs__slots(const struct programs *programs)
{
	return programs->slots;
}

uint32_t programs__slot_count(const struct programs *programs)
{
	return programs->bpf->rodata->settings.slot_count;
}

volatile struct cpu_state *programs__cpu_states(const struct programs *programs)
{
	return programs->cpu_states;
}

struct probe_programs programs__probes(const struct programs *programs)
{
	const struct weft_bpf *bpf = programs->bpf;

	return (struct probe_programs){
		.entry_fd = bpf_program__fd(bpf->progs.on_probe),
		.return_fd = bpf_program__fd(bpf->progs.on_return_probe),
		.sites_fd = bpf_map__fd(bpf->maps.probe_sites),
		.site_indexes_fd = bpf_map__fd(bpf->maps.site_indexes),
		.hits_fd = bpf_map__fd(bpf->maps.probe_hits),
		.held_spans_fd = bpf_map__fd(bpf->maps.held_spans),
		.departures_fd = bpf_map__fd(bpf->maps.departures),
		.has_cookies = bpf->rodata->settings.probes_have_cookies,
		.has_multi_links = (int)bpf_program__expected_attach_type(bpf->progs.on_probe) ==
				   ATTACH_UPROBE_MULTI,
	};
}

int programs__sampler_fd(const struct programs *programs)
{
	return bpf_program__fd(programs->bpf->progs.on_sample);
}

int programs__open_task_list(struct programs *programs, enum task_list list)
{
	const struct weft_bpf *bpf = programs->bpf;
	int fd = bpf_iter_create(
		bpf_link__fd(list == LIST_TASKS ? bpf->links.list_tasks : bpf->links.list_blocked));

	return fd < 0 ? log__errno("cannot list the tasks") : fd;
}

int64_t programs__clock_offset(const struct programs *programs)
{
	return programs->bpf->data->boot_clock_offset_ns;
}

static uint64_t skips_of(const struct bpf_program *program)
{
	struct bpf_prog_info info;
	uint32_t size = sizeof(info);
	int fd = bpf_program__fd(program);

	memset(&info, 0, sizeof(info));
	return fd >= 0 && bpf_obj_get_info_by_fd(fd, &info, &size) == 0 ? info.recursion_misses : 0;
}

struct unseen_counts programs__count_unseen(const struct programs *programs)
{
	const struct weft_bpf *bpf = programs->bpf;
	const struct {
		struct bpf_program *program;
		enum loss_kind kind;
	} for_any_task[] = {
		{ bpf->progs.on_switch, LOSS_SCHED },
		{ bpf->progs.on_waking, LOSS_SCHED },
		{ bpf->progs.on_new_task, LOSS_TASKS },
	};
	struct twins twins = twins_of(bpf);
	struct unseen_counts counts = {
		.omitted[OMITTED_OPEN_SPANS] = bpf->data->probe_omissions.without_room,
		.omitted[OMITTED_RETURN_PROBES] = bpf->data->probe_omissions.without_return,
	};
	uint64_t *of_unknown_tasks = &counts.omitted[OMITTED_SKIPPED_HOOKS];

	/* The kernel does not say for whom it skipped a program, so it is loss only if all count.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(for_any_task); i++) {
		if (programs->traces_whole_node)
			counts.lost[for_any_task[i].kind] += skips_of(for_any_task[i].program);
		else
			*of_unknown_tasks += skips_of(for_any_task[i].program);
	}
	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++)
		*of_unknown_tasks += skips_of(twin->raw) + skips_of(twin->by_perf);
	for (uint32_t id = 0; id < source_count; id++)
		for (size_t i = 0; program_of(bpf, id, i); i++)
			if (sources[id]->programs[i].skips_are_loss)
				counts.lost[sources[id]->loss] += skips_of(program_of(bpf, id, i));
	return counts;
}

enum hook_way programs__hook_way(const struct programs *programs)
{
	return programs->hooks.way;
}
