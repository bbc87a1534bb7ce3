#include "model/header.h"

#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/util.h"

void trace_header__renew(struct trace_header *header)
{
	header->format_version = TRACE_FORMAT_VERSION;
	snprintf(header->weft_version, sizeof(header->weft_version), "%s", WEFT_VERSION);
	if (getrandom(&header->recording_id, sizeof(header->recording_id), GRND_NONBLOCK) < 0)
		header->recording_id = clock__now(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
}

void trace_header__describe_host(struct trace_header *header)
{
	struct utsname system = { 0 };
	struct stat space;

	trace_header__renew(header);
	header->host_count = 1;
	uname(&system);
	text__clean(header->host, system.nodename, sizeof(system.nodename));
	text__clean(header->kernel, system.release, sizeof(system.release));
	snprintf(header->machine, sizeof(header->machine), "%s", system.machine);
	io__read_file("/proc/sys/kernel/random/boot_id", header->boot_id, sizeof(header->boot_id));
	header->boot_id[strcspn(header->boot_id, "\n")] = '\0';
	header->pid_namespace = stat("/proc/self/ns/pid", &space) ? 0 : space.st_ino;
	header->cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t trace_header__start(const struct trace_header *headers)
{
	uint64_t start_ns = headers->start_ns;

	for (uint64_t i = 1; i < headers->host_count; i++)
		start_ns = MIN(start_ns, headers[i].start_ns);
	return start_ns;
}

const char *trace_header__option(const struct trace_header *header, const char *option)
{
	const char *found = strstr(header->options, option);
	const char *command = strstr(header->options, " -- ");

	return found && (!command || found < command) ? found + strlen(option) : NULL;
}
