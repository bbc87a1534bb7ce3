/* `fake_trace SEED OUTPUT` writes a random machine's trace, for Perfetto to judge. */
#include <fcntl.h>

#include "fake_kernel.h"
#include "trace_file.h"

int main(int argc, char **argv)
{
	struct trace_header header = { .start_ns = FAKE_START_TS };
	struct fake_options options = { .steps = 20000 };
	AUTO_CLOSE int fd = argc == 3 ? creat(argv[2], 0600) : -1;
	struct trace_file file;
	struct names *names;

	if (fd < 0)
		return 1;
	options.seed = strtoull(argv[1], NULL, 10);
	options.lossy = options.seed & 1;
	options.min_duration_ns = options.seed & 2 ? 2000 : 0;
	options.hides_switches = options.seed & 64;
	names = names__create();
	trace_header__describe_host(&header);
	file = trace_file__open(fd, &header,
				(struct compression){ .kind = CODEC_DEFLATE, .level = 1 });
	fake_kernel__run(&options, names, file.sink);
	trace_file__close(&file);
	names__destroy(names);
	return 0;
}
