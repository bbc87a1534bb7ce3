#include "live/stacks/jit/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/rehearsal.h"
#include "base/util.h"

#define TMP "/tmp"

struct jit_files jit_files__init(const struct sampled_process *process)
{
	return (struct jit_files){
		.process = *process, .tmp = -1, .map_file.place = -1, .dump_file.place = -1
	};
}

/* Until it has a map, the process may yet mount another /tmp. */
void jit_files__hold_tmp(struct jit_files *files)
{
	struct proc_path root = proc__path(files->process.pid, "root");
	struct stat process;
	int tmp;

	if (files->ended_ns || files->map_file.place >= 0)
		return;
	tmp = proc__find(root.text, TMP, O_DIRECTORY);
	if (tmp < 0)
		return;
	close_fd(&files->tmp);
	files->tmp = tmp;
	if (stat(proc__path(files->process.pid, "").text, &process) == 0)
		files->owner = process.st_uid;
}

void jit_files__hold_dump(struct jit_files *files, const struct code_mapping *mapping)
{
	struct code_mapping growing = *mapping;
	struct file_version found;
	int place;

	/* Unlike a binary, it is meant to change after it was mapped. */
	growing.made_ns = 0;
	place = process_maps__find(files->process.pid, &growing);
	found = file_version__of(place);
	if (place < 0 || file_version__same_file(&found, &files->dump_file.version)) {
		close_fd(&place);
		return;
	}
	close_fd(&files->dump_file.place);
	jit_dump__free(&files->dump);
	files->dump_file =
		(struct jit_file){ .place = place,
				   .version = { .device = found.device, .inode = found.inode } };
}

static void rehearse_finding_map(int tmp, const char *path)
{
	struct stat file;
	char byte;

	if (fstatat(tmp, basename(path), &file, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(file.st_mode))
		io__read_all(openat(tmp, basename(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK), &byte,
			     1);
}

/* An agent outside a container writes to the host's /tmp, under the host's pid. */
static int find_map(const struct jit_files *files)
{
	char path[32];
	int place = -1;

	snprintf(path, sizeof(path), TMP "/perf-%u.map", files->process.own_pid);
	if (files->tmp >= 0) {
		rehearsal__run(proc__path(files->process.pid, "root").text, path,
			       rehearse_finding_map, files->tmp);
		place = openat(files->tmp, basename(path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	snprintf(path, sizeof(path), TMP "/perf-%u.map", files->process.pid);
	return place >= 0 ? place : proc__find("", path, O_NOFOLLOW);
}

/*
 * /tmp is anyone's, so the file must be a plain one, and root's or the process's own. One that has
 * been deleted is kept, since its writer may go on.
 */
static void refresh_map(struct jit_files *files)
{
	AUTO_CLOSE int place = find_map(files);
	struct stat file;

	if (place < 0 || fstat(place, &file) || !S_ISREG(file.st_mode) ||
	    (file.st_uid && files->owner && file.st_uid != files->owner))
		return;
	close_fd(&files->map_file.place);
	files->map_file.place = take_fd(&place);
}

/* The latest that the file can have been written. A time that the last look belies gives now. */
static uint64_t time_of_writing(const struct jit_reading *reading)
{
	uint64_t real_ns = clock__now(CLOCK_REALTIME), now = clock__now(CLOCK_BOOTTIME);
	uint64_t age_ns = real_ns - MIN(real_ns, reading->version.written_ns + FILE_TIME_SLACK_NS);
	uint64_t written_ns = now - MIN(now, age_ns);

	if (written_ns >= reading->process_start_ns && written_ns < reading->birth.after_ns)
		return now;
	return written_ns;
}

/* Opens the file, unless it has no news of this process. */
static bool begin_reading(struct jit_files *files, struct jit_file *file,
			  struct jit_reading *reading)
{
	uint64_t now = clock__now(CLOCK_BOOTTIME);

	*reading = (struct jit_reading){
		.fd = -1,
		.version = file_version__of(file->place),
		.birth.after_ns = file->looked_ns,
		.needed_from_ns = files->needed_from_ns,
		.process_start_ns = files->process.start_ns,
		.monotonic_to_trace_ns = clock__now(CLOCK_BOOTTIME) - clock__now(CLOCK_MONOTONIC),
		.style = files->style,
	};
	reading->birth.by_ns = time_of_writing(reading);
	file->looked_ns = now;
	file->version.touched_ns = reading->version.touched_ns;
	if (file->place < 0 || file->is_refused ||
	    file_version__same_content(&file->version, &reading->version))
		return false;
	/* The next process with this pid has taken the file over. */
	if (files->ended_ns && reading->birth.by_ns > files->ended_ns + 2 * FILE_TIME_SLACK_NS)
		return false;
	file->version = reading->version;
	file->written_ns = reading->birth.by_ns;
	file->change_seen_ns = now;
	reading->fd =
		proc__open_found(file->place, proc__path(files->process.pid, "root").text, TMP);
	return reading->fd >= 0;
}

/* Returns false if the file is of no further use. */
static bool end_reading(struct jit_files *files, struct jit_file *file, struct jit_reading *reading,
			int64_t result)
{
	close_fd(&reading->fd);
	files->bytes_read += (uint64_t)MAX(result, 0);
	file->is_refused = result < 0;
	if (file->is_refused)
		log__warn("the %s of process %u is too large, so it names no frames",
			  file == &files->map_file ? "perf map" : "jitdump", files->process.pid);
	return !file->is_refused;
}

void jit_files__look(struct jit_files *files)
{
	struct jit_file *map = &files->map_file, *dump = &files->dump_file;
	struct jit_reading reading;

	files->bytes_read = 0;
	jit_files__hold_tmp(files);
	refresh_map(files);
	if (begin_reading(files, map, &reading) &&
	    !end_reading(files, map, &reading, perf_map__read(&files->map, &reading)))
		perf_map__free(&files->map);
	if (begin_reading(files, dump, &reading) &&
	    !end_reading(files, dump, &reading, jit_dump__read(&files->dump, &reading)))
		jit_dump__free(&files->dump);
}

static bool is_unchanged(const struct jit_file *file)
{
	struct file_version now = file_version__of(file->place);

	/* A file that another has replaced is touched by that. */
	return file->place < 0 || (file_version__same_content(&now, &file->version) &&
				   now.touched_ns == file->version.touched_ns);
}

bool jit_files__glance(struct jit_files *files)
{
	uint64_t now = clock__now(CLOCK_BOOTTIME);

	if (!is_unchanged(&files->map_file) || !is_unchanged(&files->dump_file))
		return true;
	if (files->map_file.place >= 0)
		files->map_file.looked_ns = now;
	files->dump_file.looked_ns = now;
	return false;
}

void jit_files__free(struct jit_files *files)
{
	close_fd(&files->tmp);
	close_fd(&files->map_file.place);
	close_fd(&files->dump_file.place);
	perf_map__free(&files->map);
	jit_dump__free(&files->dump);
}
