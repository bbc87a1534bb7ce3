/*
 * `run_times count` has the kernel count the run time of BPF programs until it is signalled.
 * `run_times ID...` prints the name, runs and nanoseconds of those programs.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program's own name is cut to 15 bytes, and that of its first function is whole. */
static void print_program(__u32 id)
{
	struct bpf_func_info function = { 0 };
	struct bpf_prog_info info = { .nr_func_info = 1,
				      .func_info_rec_size = sizeof(function),
				      .func_info = (unsigned long)&function };
	int fd = bpf_prog_get_fd_by_id(id);
	__u32 size = sizeof(info);
	const char *name = info.name;
	struct btf *types;

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		err(1, "cannot read program %u", id);
	types = strlen(name) == sizeof(info.name) - 1 ? btf__load_from_kernel_by_id(info.btf_id)
						      : NULL;
	if (types)
		name = btf__name_by_offset(types,
					   btf__type_by_id(types, function.type_id)->name_off);
	printf("%s %llu %llu\n", name, info.run_cnt, info.run_time_ns);
	btf__free(types);
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc != 2 || strcmp(argv[1], "count") != 0) {
		for (int i = 1; i < argc; i++)
			print_program(strtoul(argv[i], NULL, 10));
		return 0;
	}
	/* Unlike the sysctl, the descriptor goes with this process, however that ends. */
	if (bpf_enable_stats(BPF_STATS_RUN_TIME) < 0)
		err(1, "cannot have the kernel count run times");
	puts("ready");
	fflush(stdout);
	pause();
	return 0;
}
