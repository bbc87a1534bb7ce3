/* Ways into another process through /proc. These print nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct proc_path {
	char text[64];
};

/*
 * A thread that still has the process's memory, files and root: the main one, unless that has
 * exited. Gives `pid` if there is none. It never waits for the process.
 */
uint32_t proc__live_thread(uint32_t pid);

/* The path of `entry`, such as "maps", in the folder of that thread. */
struct proc_path proc__path(uint32_t pid, const char *entry);

/* Whether all `size` bytes came. It may wait for ever, so it belongs in an errand. */
bool proc__read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size);

/* Opens anew what a descriptor of weft's own holds. */
struct proc_path proc__fd_path(int fd);

/*
 * Finds `path` as a process would whose / is the folder `root`, symbolic links included. An empty
 * `root` is weft's own. Gives an O_PATH descriptor, which opens nothing yet, or -errno.
 */
int proc__find(const char *root, const char *path, int flags);

/* Opens for reading what was found at `path`. A device or a pipe gives -ENOEXEC, unopened. */
int proc__open_found(int place, const char *root, const char *path);

/* The same for a file that is known to be plain, and not on FUSE. */
int proc__reopen(int place);

/* The kernel shows weft a chrooted process's paths with its root in front. This takes that off. */
const char *proc__path_inside(const char *root, const char *path);

void proc__drop_deleted_suffix(char *path);
