/* The kernel programs follow only cgroup v2. This tells the user of a v1 group what to do. */
#pragma once

/*
 * The folder of a version 1 cgroup, given as a folder or as /proc/PID/cgroup spells it. The caller
 * frees it. NULL if there is none.
 */
char *old_cgroups__find(const char *path);

/* Prints a command that reaches the group's processes, and fails. `v2_root` may be NULL. */
int old_cgroups__refuse(const char *folder, const char *v2_root);
