/* Translates ids into weft's PID namespace. */
#include "identity.h"

__noinline __s32 visible_level(__u64 address)
{
	struct pid *pid = (struct pid *)address;
	__u32 deepest = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; pid && level <= deepest && level <= MAX_PID_LEVELS; level++) {
		struct upid *id = pid_at_level(pid, level);

		if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace)
			return (__s32)level;
	}
	return -1;
}

__noinline __u32 visible_tid(__u64 address)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)address, thread_pid);
	__s32 level = visible_level((__u64)pid);
	struct upid *id = pid_at_level(pid, level);

	return level < 0 ? 0 : BPF_CORE_READ(id, nr);
}
