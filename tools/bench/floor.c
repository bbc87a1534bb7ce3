/* Keeps empty programs attached until it is signalled. */
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USAGE "usage: floor OBJECT sched | sched,syscalls | timer HZ | probe PROGRAM FUNCTION"

static bool attach_timers(struct bpf_program *program, const char *hz)
{
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(timer),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_freq = strtoull(hz, NULL, 10),
					 .freq = 1,
					 .exclude_idle = 1 };

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		if (!bpf_program__attach_perf_event(
			    program, (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0)))
			return false;
	return true;
}

static bool attach(struct bpf_program *program, const char *group, int argc, char **argv)
{
	LIBBPF_OPTS(bpf_uprobe_opts, probe,
		    .retprobe = strcmp(bpf_program__name(program), "probe_return") == 0,
		    .func_name = argc > 4 ? argv[4] : NULL);

	if (strcmp(group, "timer") == 0)
		return argc > 3 && attach_timers(program, argv[3]);
	if (strcmp(group, "probe") == 0)
		return bpf_program__attach_uprobe_opts(program, -1, argv[3], 0, &probe);
	return bpf_program__attach(program);
}

int main(int argc, char **argv)
{
	struct bpf_object *object = argc > 2 ? bpf_object__open(argv[1]) : NULL;
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		errx(1, USAGE ", as root");
	bpf_object__for_each_program(program, object)
	{
		const char *name = bpf_program__name(program);
		char group[32];

		snprintf(group, sizeof(group), "%.*s", (int)strcspn(name, "_"), name);
		if (strstr(argv[2], group) && !attach(program, group, argc, argv))
			err(1, "cannot attach %s", name);
	}
	puts("ready");
	fflush(stdout);
	pause();
	return 0;
}
