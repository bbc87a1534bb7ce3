/*
 * Prints a trace's header and events as weft's reader gives them, for what Perfetto does not show.
 */
#include <fcntl.h>
#include <inttypes.h>

#include "base/util.h"
#include "event_text.h"
#include "formats/perfetto/read/reader.h"

static int dump(struct trace_reader *reader)
{
	const struct trace_header *header = trace_reader__header(reader);
	const struct event *event;
	int result;

	printf("%" PRIu64 "\theader\t0\tformat=%" PRIu64 "\tversion=%s\thost=%s\tboot_id=%s"
	       "\tpid_namespace=%" PRIu64 "\tkernel=%s\tcpus=%" PRIu64 "\toptions=",
	       header->start_ns, header->format_version, header->weft_version, header->host,
	       header->boot_id, header->pid_namespace, header->kernel, header->cpu_count);
	for (const char *c = header->options; *c; c++)
		putchar((unsigned char)*c < ' ' ? ' ' : *c);
	putchar('\n');
	while ((result = trace_reader__next(reader, &event)) > 0)
		event_text__print(stdout, event);
	printf("0\tdamage\t0\ttorn=%d\tbad_chunks=%" PRIu64 "\n", trace_reader__damage(reader).torn,
	       trace_reader__damage(reader).bad_chunks);
	return result;
}

int main(int argc, char **argv)
{
	AUTO_CLOSE int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct names *names = names__create();
	struct trace_reader *reader = NULL;
	int failed = fd < 0 || trace_reader__open(fd, argv[1], names, &reader) || dump(reader);

	trace_reader__close(reader);
	names__destroy(names);
	return failed;
}
