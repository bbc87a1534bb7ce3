#include "live/capture/support.h"

#include <bpf/btf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/io.h"
#include "base/util.h"
#include "live/sources/list.h"

/* The probe's own data pointer, then the tracepoint's four. */
#define SWITCH_WITH_STATE_PARAMS 5

const char support__privilege_advice[] = "run weft with sudo, or give it CAP_BPF and CAP_PERFMON";
const char support__btf_advice[] =
	"weft needs a kernel built with CONFIG_DEBUG_INFO_BTF=y, and /sys mounted";
const char support__kernel_advice[] = "weft needs Linux 5.10 or later";
const char support__string_advice[] =
	"a string on a page that the program has not touched yet shows as ?; Linux 6.1 fixes that";

const char support__perf_probe_advice[] =
	"this kernel lets only CAP_SYS_ADMIN set probes one by one, as --no-inherit and kernels "
	"before 6.6 need; run weft with sudo";

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, data) == 0 &&
	       (data[CAP_TO_INDEX(capability)].effective & (1U << (capability % 32)));
}

bool support__has_privilege(void)
{
	return has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

bool support__may_read_other_users(void)
{
	return has_capability(CAP_SYS_PTRACE) &&
	       (has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE));
}

/* The kernel checks the right first, and then refuses a folder, so nothing is probed. */
bool support__may_probe_by_perf(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .uprobe_path = (uintptr_t) "/" };
	AUTO_CLOSE int fd = -1;
	char type[16];

	io__read_file(UPROBE_PMU_PATH, type, sizeof(type));
	attr.type = (uint32_t)strtoul(type, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 || (errno != EACCES && errno != EPERM);
}

static const struct btf_type *find_type(const struct kernel_types *types, const char *name,
					uint32_t kind)
{
	uint32_t id = kernel_types__find(types, name, kind);

	return id ? btf__type_by_id(kernel_types__btf(types), id) : NULL;
}

static bool switch_has_state(const struct kernel_types *types)
{
	const struct btf_type *type = find_type(types, "btf_trace_sched_switch", BTF_KIND_TYPEDEF);

	while (type && !btf_is_func_proto(type))
		type = btf__type_by_id(kernel_types__btf(types), type->type);
	return type && btf_vlen(type) >= SWITCH_WITH_STATE_PARAMS;
}

static bool has_tracepoint(const struct kernel_types *types, const char *tracepoint)
{
	char name[128];

	snprintf(name, sizeof(name), "btf_trace_%s", tracepoint);
	return find_type(types, name, BTF_KIND_TYPEDEF);
}

/* The offset of a named member, looking inside unnamed ones too, or -1. */
static int64_t member_offset(const struct btf *btf, uint32_t type_id, const char *name)
{
	const struct btf_type *type =
		btf__type_by_id(btf, (uint32_t)btf__resolve_type(btf, type_id));

	for (uint32_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		int64_t inner = strcmp(btf__name_by_offset(btf, member->name_off), name) ? -1 : 0;

		if (!member->name_off)
			inner = member_offset(btf, member->type, name);
		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

/* The offset of a per-CPU variable, or of its member if one is named; or -1. */
static int64_t per_cpu_offset(const struct kernel_types *types, const char *name,
			      const char *member)
{
	const struct btf *btf = kernel_types__btf(types);
	const struct btf_type *section = find_type(types, ".data..percpu", BTF_KIND_DATASEC);

	for (uint32_t i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, place->type);
		int64_t inner;

		if (strcmp(btf__name_by_offset(btf, variable->name_off), name) != 0)
			continue;
		inner = member ? member_offset(btf, variable->type, member) : 0;
		return inner < 0 ? -1 : place->offset + inner;
	}
	return -1;
}

static int64_t distance_from_rq(const struct kernel_types *types, const char *name,
				const char *member)
{
	int64_t run_queue = per_cpu_offset(types, "runqueues", NULL);
	int64_t variable = per_cpu_offset(types, name, member);

	return run_queue < 0 || variable < 0 ? 0 : variable - run_queue;
}

/* From 6.2 to 6.14 x86 kept the count in pcpu_hot (64701838bf05). */
static int64_t preempt_count_from_rq(const struct kernel_types *types)
{
	int64_t distance = distance_from_rq(types, "__preempt_count", NULL);

	return distance ? distance : distance_from_rq(types, "pcpu_hot", "preempt_count");
}

static void find_sources(const struct kernel_types *types, struct kernel_support *support)
{
	for (uint32_t id = 0; id < source_count; id++) {
		if (has_tracepoint(types, sources[id]->tracepoint))
			support->sources |= 1U << id;
		for (int i = 0; i < MAX_SOURCE_PROGRAMS; i++) {
			const char *optional = sources[id]->programs[i].optional_tracepoint;

			if (optional && !has_tracepoint(types, optional))
				support->absent_source_programs[id] |= 1U << i;
		}
	}
}

bool support__tells_interrupts(const struct kernel_support *support)
{
#ifdef __x86_64__
	return support->preempt_count_from_rq;
#else
	(void)support;
	return true;
#endif
}

void support__deduce(const struct kernel_types *types, struct kernel_support *support)
{
	*support = (struct kernel_support){
		.ring_buffers = find_type(types, "bpf_ringbuf", BTF_KIND_STRUCT),
		.task_iterator = find_type(types, "bpf_iter__task", BTF_KIND_STRUCT),
		.sched_tracepoints = has_tracepoint(types, "sched_waking"),
		.syscall_tracepoints = has_tracepoint(types, "sys_enter"),
		.uprobes = access(UPROBE_PMU_PATH, F_OK) == 0,
		.cookies = find_type(types, "bpf_perf_link", BTF_KIND_STRUCT),
		.uprobe_multi_links = find_type(types, "bpf_uprobe_multi_link", BTF_KIND_STRUCT),
		/* They came in 6.0 (8c7dcb84e3b7) with no sign in BTF. This type is from 6.1. */
		.sleepable_uprobes = find_type(types, "bpf_mem_alloc", BTF_KIND_STRUCT),
		/* From 7.0 a fast SRCU guards them, in place of turning preemption off. */
		.preemptible_tracepoints =
			find_type(types, "tracepoint_srcu_srcu_data", BTF_KIND_VAR) &&
			find_type(types, "srcu_ctr", BTF_KIND_STRUCT) &&
			find_type(types, "preempt_schedule_irq", BTF_KIND_FUNC),
		.switch_has_state = switch_has_state(types),
		.resumption_tracepoint = has_tracepoint(types, "sched_exit_tp"),
		.network_tracepoints = has_tracepoint(types, "netif_rx"),
		.writeback_tracepoints = has_tracepoint(types, "balance_dirty_pages"),
		.direct_reads = find_type(types, "bpf_rdonly_cast", BTF_KIND_FUNC),
		.preempt_count_from_rq = preempt_count_from_rq(types),
		.timers_from_rq = distance_from_rq(types, "hrtimer_bases", NULL),
	};
	find_sources(types, support);
}

int support__probe(struct kernel_support *support)
{
	CLEANUP(kernel_types__release) struct kernel_types *types = NULL;
	int error = kernel_types__read(&types);

	if (!error)
		support__deduce(types, support);
	return error;
}
