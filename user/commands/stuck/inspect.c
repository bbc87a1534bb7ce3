#include "commands/stuck/inspect.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

#include "base/errand.h"
#include "base/io.h"
#include "base/proc.h"

#define NO_DEVICE "00:00"

struct call_reading {
	uint32_t tid;
	char text[256];
};

struct memory_reading {
	uint32_t tid;
	uint64_t address;
	size_t size;
	bool is_whole;
	char bytes[MAX_INSPECTED_BYTES];
};

struct sharing {
	uint32_t tid, other;
	uint64_t address;
	bool is_shared;
};

struct mapped_object {
	char device[16], inode[24];
};

static struct proc_path path_of(uint32_t tid, const char *entry)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/task/%u/%s", tid, tid, entry);
	return path;
}

static void read_status_line(char *line, struct task_status *status)
{
	char *value = strchr(line, '\t');
	uint64_t number;

	if (!value)
		return;
	number = strtoull(strrchr(value, '\t'), NULL, 10);
	*value++ = '\0';
	value[strcspn(value, "\n")] = '\0';
	if (strcmp(line, "Name:") == 0)
		snprintf(status->name, sizeof(status->name), "%s", value);
	else if (strcmp(line, "State:") == 0)
		status->is_asleep = *value == 'S' || *value == 'D';
	else if (strcmp(line, "Tgid:") == 0)
		status->pid = (uint32_t)number;
	else if (strcmp(line, "PPid:") == 0)
		status->parent = (uint32_t)number;
	else if (strcmp(line, "Threads:") == 0)
		status->thread_count = (uint32_t)number;
	else if (strcmp(line, "NSpid:") == 0)
		status->own_id = (uint32_t)number;
	else if (strstr(line, "voluntary_ctxt_switches:"))
		status->switches += number;
}

bool inspect__status(uint32_t tid, struct task_status *status)
{
	AUTO_FCLOSE FILE *file = fopen(path_of(tid, "status").text, "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	*status = (struct task_status){ .own_id = tid };
	while (file && getline(&line, &capacity, file) > 0)
		read_status_line(line, status);
	return status->pid != 0;
}

/* The kernel makes this wait for a process that is in the middle of an exec. */
static void read_call(void *data)
{
	struct call_reading *reading = data;

	if (io__read_file(path_of(reading->tid, "syscall").text, reading->text,
			  sizeof(reading->text)) < 0)
		reading->text[0] = '\0';
}

struct open_call inspect__call(uint32_t tid)
{
	static const struct errand_kind kind = { read_call, NULL, MEMORY_PATIENCE_NS };
	struct call_reading reading = { .tid = tid };
	struct open_call call = { .has_moved = true };
	struct task_status status;
	char *rest;

	if (!inspect__status(tid, &status) || !status.is_asleep)
		return call;
	call.switches = status.switches;
	call.thread_count = status.thread_count;
	errand__run(&kind, status.pid, &reading, sizeof(reading));
	/* The other answers are "running", and -1 for a thread that is in no call. */
	call.is_known = isdigit((unsigned char)reading.text[0]);
	call.has_moved = reading.text[0] && !call.is_known;
	call.nr = strtol(reading.text, &rest, 10);
	for (size_t i = 0; i < ARRAY_SIZE(call.args); i++)
		call.args[i] = strtoull(rest, &rest, 16);
	return call;
}

bool inspect__is_still_in(uint32_t tid, const struct open_call *call)
{
	struct task_status status;

	return !call->has_moved && inspect__status(tid, &status) && status.is_asleep &&
	       status.switches == call->switches;
}

static void read_memory(void *data)
{
	struct memory_reading *reading = data;

	reading->is_whole =
		proc__read_memory(reading->tid, reading->address, reading->bytes, reading->size);
}

bool inspect__memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	static const struct errand_kind kind = { read_memory, NULL, MEMORY_PATIENCE_NS };
	struct memory_reading reading = { tid, address, .size = MIN(size, MAX_INSPECTED_BYTES) };

	/* Once a lock's page is stuck, its other waiters are refused at once. */
	errand__run(&kind, address, &reading, sizeof(reading));
	memcpy(bytes, reading.bytes, reading.size);
	return reading.is_whole;
}

/* With an address it gives the object there, and with 0 it looks for that object. */
static bool find_mapping(uint32_t tid, uint64_t address, struct mapped_object *object)
{
	AUTO_FCLOSE FILE *maps = fopen(path_of(tid, "maps").text, "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		struct mapped_object found = { 0 };
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

		if (sscanf(rest, "%*s %*s %15s %23s", found.device, found.inode) != 2)
			continue;
		if (address ? start <= address && address < end
			    : memcmp(&found, object, sizeof(found)) == 0) {
			*object = found;
			return true;
		}
	}
	return false;
}

static void compare_mappings(void *data)
{
	struct sharing *sharing = data;
	struct mapped_object object = { 0 };

	sharing->is_shared = find_mapping(sharing->tid, sharing->address, &object) &&
			     strcmp(object.device, NO_DEVICE) != 0 &&
			     find_mapping(sharing->other, 0, &object);
}

bool inspect__shares_memory(uint32_t tid, uint64_t address, uint32_t other)
{
	static const struct errand_kind kind = { compare_mappings, NULL, MEMORY_PATIENCE_NS };
	struct sharing sharing = { tid, other, address, false };

	errand__run(&kind, other, &sharing, sizeof(sharing));
	return sharing.is_shared;
}

bool inspect__kernel_function(uint32_t tid, char name[KERNEL_FUNCTION_SIZE])
{
	return io__read_file(path_of(tid, "wchan").text, name, KERNEL_FUNCTION_SIZE) > 0 &&
	       name[0] != '0';
}

ino_t inspect__pid_namespace(uint32_t tid)
{
	struct stat space;

	return stat(path_of(tid, "ns/pid").text, &space) ? 0 : space.st_ino;
}

int inspect__numbers_in(const char *folder, struct u32_vector *numbers)
{
	DIR *entries = opendir(folder);
	const struct dirent *entry;
	int error = 0;

	if (!entries)
		return -errno;
	while (!error && (entry = readdir(entries)))
		if (isdigit((unsigned char)entry->d_name[0]))
			error = vector__append(numbers, (uint32_t)strtoul(entry->d_name, NULL, 10));
	closedir(entries);
	return error;
}

static int add_children_of_thread(uint32_t tid, struct u32_vector *children)
{
	AUTO_FCLOSE FILE *file = fopen(path_of(tid, "children").text, "re");
	char word[16];
	int error = file ? 0 : -ENOENT;

	while (!error && fscanf(file, "%15s", word) == 1)
		error = vector__append(children, (uint32_t)strtoul(word, NULL, 10));
	return error;
}

int inspect__children(uint32_t pid, struct u32_vector *children)
{
	AUTO_VECTOR struct u32_vector threads = { 0 };
	char folder[32];
	int error;

	snprintf(folder, sizeof(folder), "/proc/%u/task", pid);
	error = inspect__numbers_in(folder, &threads);
	vector__for_each (&threads, tid) {
		int failure = add_children_of_thread(*tid, children);

		error = error ? error : failure;
	}
	return error;
}
