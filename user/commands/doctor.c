/* `weft doctor`: what this machine supports, and how to get what it lacks. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/record/targets.h"
#include "live/capture/capture.h"
#include "live/capture/hooks.h"
#include "live/capture/support.h"
#include "model/header.h"

enum need {
	REQUIRED,
	OPTIONAL,
};

/* Returns whether recording can do with this. */
static bool report(enum need need, bool present, const char *subject, const char *advice)
{
	const char *absence = need == REQUIRED ? "MISSING" : "absent";

	printf("  %-8s %s\n", present ? "ok" : absence, subject);
	if (!present)
		printf("  %-8s %s\n", "", advice);
	return present || need == OPTIONAL;
}

static bool report_kernel(const struct kernel_support *support)
{
	bool usable = true;

	usable &= report(REQUIRED, support->ring_buffers && support->task_iterator,
			 "BPF ring buffers and task iterators", support__kernel_advice);
	usable &= report(REQUIRED, support->sched_tracepoints, "scheduler tracepoints",
			 "weft needs a kernel built with CONFIG_BPF_EVENTS=y");
	report(OPTIONAL, support->syscall_tracepoints, "syscall tracepoints",
	       "record with --syscalls none");
	report(OPTIONAL, support->uprobes, "uprobes, for -f and --usdt",
	       "they need a kernel built with CONFIG_UPROBE_EVENTS=y");
	report(OPTIONAL, support->uprobe_multi_links, "setting many uprobes at once",
	       "hundreds of probes take seconds to remove, after the trace is complete; Linux 6.6 "
	       "fixes that");
	report(OPTIONAL, support->sleepable_uprobes, "reading strings from untouched pages",
	       support__string_advice);
	report(OPTIONAL, support->direct_reads, "reading kernel memory without a helper",
	       "naming a wait costs more at each switch; Linux 6.2 fixes that");
	report(OPTIONAL, support->resumption_tracepoint, "taking stacks only of long blocks",
	       "with --stacks every block costs a copy of its stack; Linux 6.15 fixes that");
	report(OPTIONAL, support__tells_interrupts(support),
	       "telling wake-ups by interrupts from those by threads",
	       "the interrupted thread shows as the waker; a kernel whose BTF has per-CPU "
	       "variables fixes that");
	for (uint32_t id = 0; id < source_count; id++)
		if (sources[id]->feature)
			report(OPTIONAL,
			       source_set__has(support->sources, id) &&
				       (!sources[id]->is_present || sources[id]->is_present()),
			       sources[id]->feature, sources[id]->advice);
	return usable;
}

/* The only sure test. Nothing is recorded. */
static bool report_trial(const struct kernel_support *support)
{
	struct capture_config config = { .target = TARGET_CGROUP,
					 .sched = true,
					 .sources = support->sources };
	struct capture *capture = NULL;
	char subject[96] = "loading and attaching the BPF programs";
	bool works;

	config.syscalls.any = support->syscall_tracepoints;
	fflush(stdout);
	works = capture__create(&config, NULL, &capture) == 0;
	if (!works && config.sources) {
		config.sources = 0;
		capture__destroy(capture);
		capture = NULL;
		works = capture__create(&config, NULL, &capture) == 0;
		if (works)
			report(OPTIONAL, false, "loading every source of --events",
			       "`weft doctor -v` shows the kernel's log");
	}
	if (works)
		snprintf(subject + strlen(subject), sizeof(subject) - strlen(subject),
			 ", with rings of %s", units__size(capture__ring_bytes(capture)).text);
	capture__destroy(capture);
	return report(REQUIRED, works, subject, "`weft doctor -v` shows the kernel's log");
}

/* What CAP_BPF and CAP_PERFMON alone may not be enough for. */
static void report_rights(const struct kernel_support *support)
{
	if (support->preemptible_tracepoints)
		report(OPTIONAL, hooks__choose(true).way != HOOKS_RAW_AT_RISK,
		       "the right to keep hooks from being preempted", hooks__risk_advice);
	if (support->uprobes)
		report(OPTIONAL, support__may_probe_by_perf(),
		       support->uprobe_multi_links
			       ? "the right to use -f and --usdt with --no-inherit"
			       : "the right to use -f and --usdt",
		       support__perf_probe_advice);
	report(OPTIONAL, support__may_read_other_users(),
	       "the right to read other users' processes, for paths, I/O, stacks' names and -f",
	       "that takes root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}

static void report_stacks_trial(void)
{
	struct capture_config config = { .target = TARGET_CGROUP,
					 .sched = true,
					 .stacks = STACKS_DWARF,
					 .sample_period_ns = NS_PER_S,
					 .long_block_ns = NS_PER_S };
	struct capture *capture = NULL;
	bool works;

	fflush(stdout);
	works = capture__create(&config, NULL, &capture) == 0;
	capture__destroy(capture);
	report(OPTIONAL, works, "sampling, for --stacks",
	       "a kernel.perf_event_paranoid above 2 may want CAP_SYS_ADMIN, and a low `ulimit -l` "
	       "CAP_IPC_LOCK");
}

static int run(int argc, char **argv)
{
	AUTO_FREE char *cgroup_root = targets__cgroup_root();
	int rest, result = options__parse(&doctor_command, argc, argv, NULL, &rest);
	struct trace_header host = { 0 };
	struct kernel_support support;
	bool usable;

	if (result)
		return result == OPTIONS_HELP_SHOWN ? 0 : EXIT_USAGE;
	if (rest < argc) {
		log__print("doctor takes no argument, but was given '%s'", argv[rest]);
		return EXIT_USAGE;
	}
	trace_header__describe_host(&host);
	printf("weft %s on Linux %s, %s, %u CPUs\n\n", host.weft_version, host.kernel, host.machine,
	       (unsigned int)host.cpu_count);
	usable = report(REQUIRED, support__probe(&support) == 0, "kernel BTF at " KERNEL_BTF_PATH,
			support__btf_advice) &&
		 report_kernel(&support);
	report(OPTIONAL, cgroup_root, "cgroup v2, for --cgroup",
	       "mount it: mount -t cgroup2 none FOLDER");
	usable &=
		report(REQUIRED, support__has_privilege(), "privileges", support__privilege_advice);
	usable = usable && report_trial(&support);
	if (usable) {
		report_stacks_trial();
		report_rights(&support);
	}
	printf("\n%s\n",
	       usable ? "weft can record here." : "weft cannot record until that is fixed.");
	return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine supports, and how to fix what it lacks",
	.usage = "  weft doctor\n",
	.examples = "  sudo weft doctor\n",
	.run = run,
};
