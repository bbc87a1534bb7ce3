/*
 * Once a FUSE server has taken a request, not even SIGKILL ends the wait for its answer, and one
 * waiting thread keeps weft from exiting. So a child process, which can be left behind, goes first.
 */
#pragma once

#include <stdbool.h>

bool rehearsal__is_on_fuse(const char *root, const char *path);

/*
 * If `path` is on FUSE for a process whose / is `root`, runs `act` in a child and waits for that,
 * perhaps for good. The child has no descriptor but `fd`.
 */
void rehearsal__run(const char *root, const char *path, void (*act)(int fd, const char *path),
		    int fd);
