#include "targets.h"

#include "identity.h"
#include "tags.h"

#define MAX_CGROUP_DEPTH 64

__noinline int is_target_pid(__u32 pid)
{
	for (__u32 i = 0; i < settings.target_pid_count && i < MAX_TARGET_PIDS; i++)
		if (settings.target_pids[i] == pid)
			return true;
	return false;
}

__noinline int descends_from_target(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;

	for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
		__u32 pid = visible_pid(task);

		if (!pid || pid == settings.own_pid)
			return false;
		if (is_target_pid(pid))
			return true;
		if (!settings.inherit)
			return false;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

__noinline int is_in_target_cgroup(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	struct cgroup *group = BPF_CORE_READ(task, cgroups, dfl_cgrp);

	for (int depth = 0; group && depth < MAX_CGROUP_DEPTH; depth++) {
		if (BPF_CORE_READ(group, kn, id) == settings.cgroup_id)
			return true;
		/* A cgroup begins with its own subsystem state. */
		group = (struct cgroup *)BPF_CORE_READ(group, self.parent);
	}
	return false;
}

__noinline __u32 classify_task(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	__u32 pid = visible_pid(task);
	__u32 tags = TAG_CLASSIFIED;

	if (BPF_CORE_READ(task, flags) & PF_EXITING)
		tags |= TAG_EXITED;
	if (!pid)
		return tags;
	if (pid == settings.own_pid)
		tags |= TAG_OWN;
	if (pid == settings.command_pid)
		return tags | TAG_ARMED;
	switch (settings.target) {
	case TARGET_COMMAND:
		return is_target_pid(pid) ? tags | TAG_ARMED : tags;
	case TARGET_PIDS:
		return descends_from_target(address) ? tags | TAG_TRACED : tags;
	case TARGET_CGROUP:
		return is_in_target_cgroup(address) ? tags | TAG_TRACED : tags;
	default:
		return tags | TAG_TRACED;
	}
}
