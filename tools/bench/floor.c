/* `floor OBJECT EVENTS [PROGRAM FUNCTION]` keeps empty programs attached until it is signalled. */
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct bpf_object *object = argc > 2 ? bpf_object__open(argv[1]) : NULL;
	struct bpf_program *program;

	if (!object || bpf_object__load(object))
		errx(1,
		     "usage: floor OBJECT sched|sched,syscalls|probe [PROGRAM FUNCTION], as root");
	bpf_object__for_each_program(program, object)
	{
		const char *name = bpf_program__name(program);
		LIBBPF_OPTS(bpf_uprobe_opts, probe, .retprobe = strcmp(name, "probe_return") == 0);
		char group[32];

		snprintf(group, sizeof(group), "%.*s", (int)strcspn(name, "_"), name);
		if (!strstr(argv[2], group))
			continue;
		probe.func_name = argc > 4 ? argv[4] : NULL;
		if (!(strcmp(group, "probe") == 0
			      ? bpf_program__attach_uprobe_opts(program, -1, argv[3], 0, &probe)
			      : bpf_program__attach(program)))
			err(1, "cannot attach %s", name);
	}
	puts("ready");
	fflush(stdout);
	pause();
	return 0;
}
