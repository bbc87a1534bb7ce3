#include "model/header.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/io.h"
#include "base/text.h"
#include "base/util.h"

void trace_header__describe_host(struct trace_header *header)
{
	struct utsname system = { 0 };
	struct stat space;

	header->format_version = TRACE_FORMAT_VERSION;
	snprintf(header->weft_version, sizeof(header->weft_version), "%s", WEFT_VERSION);
	uname(&system);
	text__clean(header->host, system.nodename, sizeof(system.nodename));
	text__clean(header->kernel, system.release, sizeof(system.release));
	snprintf(header->machine, sizeof(header->machine), "%s", system.machine);
	io__read_file("/proc/sys/kernel/random/boot_id", header->boot_id, sizeof(header->boot_id));
	header->boot_id[strcspn(header->boot_id, "\n")] = '\0';
	header->pid_namespace = stat("/proc/self/ns/pid", &space) ? 0 : space.st_ino;
	header->cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}
