#include "live/capture/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/early_tags.h"
#include "live/capture/setup.h"
#include "live/capture/type_excerpt.h"
#include "live/capture/verification.h"
#include "live/sources/loading.h"
#include "weft.skel.h"
#include "weft_direct.skel.h"

struct programs {
	bool tells_interrupts;
	struct weft_bpf *bpf;
	struct verification *verification;
	struct cpu_state *cpu_states;
	union slot *slots;
	struct activity_board *activity_board;
	size_t cpu_states_size, slots_size;
	bool traces_whole_node;
	struct hooks hooks;
	struct int_vector hook_fds;
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return log__is_verbose() && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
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

/* The build that reads directly has the same programs, maps and variables as the other. */
static int open_programs(struct programs *programs, bool reads_directly, const char *types_path)
{
	struct weft_bpf *bpf = programs->bpf = calloc(1, sizeof(*bpf));
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = types_path);
	int error = verification__claim_sections();

	if (error)
		return error;
	if (!bpf || weft_bpf__create_skeleton(bpf))
		return -ENOMEM;
	if (reads_directly)
		bpf->skeleton->data = (void *)weft_direct__elf_bytes(&bpf->skeleton->data_sz);
	return bpf_object__open_skeleton(bpf->skeleton, &options);
}

static int load(struct programs *programs, const struct capture_config *config, uint32_t cpu_count,
		uint64_t ring_bytes)
{
	CLEANUP(kernel_types__release) struct kernel_types *types = NULL;
	CLEANUP(early_tags__release) struct early_tags tags;
	AUTO_CLOSE int excerpt_fd = -1;
	struct kernel_support support;
	char types_path[64];
	struct weft_bpf *bpf;
	int error;

	early_tags__start(&tags);
	error = setup__check_support(config, &types, &support);
	if (error)
		return error;
	excerpt_fd = type_excerpt__make_file(types_path, sizeof(types_path));
	error = open_programs(programs, support.direct_reads, types_path);
	if (!error && excerpt_fd >= 0)
		error = type_excerpt__write(types, bpf_object__btf(programs->bpf->obj), excerpt_fd);
	if (error)
		return report_refusal("open", error);
	bpf = programs->bpf;
	programs->traces_whole_node = config->target == TARGET_NODE;
	programs->tells_interrupts = support__tells_interrupts(&support);
	programs->hooks = hooks__choose(support.preemptible_tracepoints && !config->only_lists);
	setup__apply(bpf, &(struct setup){ .config = config,
					   .support = &support,
					   .hook_way = programs->hooks.way,
					   .cpu_count = cpu_count,
					   .ring_bytes = ring_bytes });
	error = early_tags__give(&tags, bpf->maps.task_tags);
	if (!error)
		error = verification__start(bpf->skeleton, types, &programs->verification);
	if (error)
		return report_refusal("load", error);
	programs->cpu_states_size = cpu_count * sizeof(struct cpu_state);
	programs->slots_size = bpf_map__max_entries(bpf->maps.slots) * sizeof(union slot);
	programs->cpu_states =
		map_array(bpf->maps.cpu_states, programs->cpu_states_size, PROT_READ | PROT_WRITE);
	programs->slots = map_array(bpf->maps.slots, programs->slots_size, PROT_READ);
	programs->activity_board = map_array(bpf->maps.activity, sizeof(struct activity_board),
					     PROT_READ | PROT_WRITE);
	return programs->cpu_states && programs->slots && programs->activity_board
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
	struct twins twins = setup__twins(programs->bpf);

	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++) {
		int fd;

		if (!bpf_program__autoload(twin->by_perf))
			continue;
		fd = hooks__attach(&programs->hooks, twin->hook, bpf_program__fd(twin->by_perf));
		if (fd < 0)
			return fd;
		if (vector__append(&programs->hook_fds, fd)) {
			close(fd);
			return -ENOMEM;
		}
	}
	return 0;
}

int programs__attach(struct programs *programs)
{
	int error = verification__finish(programs->verification);

	verification__destroy(programs->verification);
	programs->verification = NULL;
	if (error)
		return report_refusal("load", error);
	error = attach_by_perf(programs);
	if (!error)
		error = weft_bpf__attach(programs->bpf);
	return error ? report_refusal("attach", error) : 0;
}

void programs__destroy(struct programs *programs)
{
	if (!programs)
		return;
	verification__destroy(programs->verification);
	if (programs->cpu_states)
		munmap(programs->cpu_states, programs->cpu_states_size);
	if (programs->slots)
		munmap(programs->slots, programs->slots_size);
	if (programs->activity_board)
		munmap(programs->activity_board, sizeof(struct activity_board));
	vector__for_each (&programs->hook_fds, fd)
		close(*fd);
	vector__free(&programs->hook_fds);
	weft_bpf__destroy(programs->bpf);
	free(programs);
}

void programs__set_recording(struct programs *programs, bool recording)
{
	__atomic_store_n(&programs->bpf->data->recording, recording, __ATOMIC_SEQ_CST);
}

int programs__survey_sources(struct programs *programs)
{
	return sources__run_iterators(programs->bpf->obj);
}

bool programs__tell_interrupts(const struct programs *programs)
{
	return programs->tells_interrupts;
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

struct activity_board *programs__activity_board(const struct programs *programs)
{
	return programs->activity_board;
}

bool programs__hook_unrecorded_switches(struct programs *programs)
{
	struct bpf_link **link = &programs->bpf->links.on_unrecorded_switch;

	if (!*link)
		*link = bpf_program__attach(programs->bpf->progs.on_unrecorded_switch);
	return *link != NULL;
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
	const struct bpf_link *links[] = { [LIST_TASKS] = bpf->links.list_tasks,
					   [LIST_BLOCKED] = bpf->links.list_blocked,
					   [LIST_WAITS] = bpf->links.list_waits };
	int fd = bpf_iter_create(bpf_link__fd(links[list]));

	return fd < 0 ? log__errno("cannot list the tasks") : fd;
}

void programs__set_wait_listing(struct programs *programs, struct wait_listing listing)
{
	programs->bpf->data->wait_listing = listing;
}

void programs__set_new_targets(struct programs *programs, const struct new_targets *targets)
{
	programs->bpf->data->new_targets = *targets;
}

int programs__count_pipe_end(struct programs *programs, struct pipe_end_count *count)
{
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(programs->bpf->links.count_pipe_end));
	char nothing;

	if (fd < 0)
		return log__errno("cannot list the tasks");
	programs->bpf->data->pipe_end_count = *count;
	while (read(fd, &nothing, sizeof(nothing)) < 0)
		if (errno != EAGAIN && errno != EINTR)
			return log__errno("cannot list the tasks");
	*count = programs->bpf->data->pipe_end_count;
	return 0;
}

int programs__wait_memories_fd(const struct programs *programs)
{
	return bpf_map__fd(programs->bpf->maps.wait_memories);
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
	struct twins twins = setup__twins(bpf);
	struct unseen_counts counts = {
		.omitted[OMITTED_OPEN_SPANS] = bpf->data->probe_omissions.without_room,
		.omitted[OMITTED_RETURN_PROBES] = bpf->data->probe_omissions.without_return,
	};
	uint64_t *of_unknown_tasks = &counts.omitted[OMITTED_SKIPPED_HOOKS];

	/* The kernel does not say whose run it skipped, so it is loss only with -a. */
	for (size_t i = 0; i < ARRAY_SIZE(for_any_task); i++) {
		if (programs->traces_whole_node)
			counts.lost[for_any_task[i].kind] += skips_of(for_any_task[i].program);
		else
			*of_unknown_tasks += skips_of(for_any_task[i].program);
	}
	for (const struct twin *twin = twins.of; twin < twins.of + TWIN_COUNT; twin++)
		*of_unknown_tasks += skips_of(twin->raw) + skips_of(twin->by_perf);
	for (uint32_t id = 0; id < source_count; id++)
		for (size_t i = 0; setup__source_program(bpf, id, i); i++)
			if (sources[id]->programs[i].skips_are_loss)
				counts.lost[sources[id]->loss] +=
					skips_of(setup__source_program(bpf, id, i));
	return counts;
}

enum hook_way programs__hook_way(const struct programs *programs)
{
	return programs->hooks.way;
}
