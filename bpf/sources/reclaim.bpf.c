/* The time that a thread spends making room in memory, because its allocation found none. */
#include "source.h"

#define COMPACTION_THREAD "kcompactd"

/* The kinds of user/live/sources/reclaim.c. */
enum {
	DIRECT,
	CGROUP,
	COMPACTION
};

/* A function of its own, so that the record is not on the stack while a task is described. */
__noinline int send_stall(__u32 kind, __u32 edge, __s64 pages)
{
	struct record_source record = { .head = SOURCE_HEAD(reclaim, kind, edge, current_tid()),
					.values = { pages } };

	return source_send(&record, WITH_VALUES(1), RECORD_LOSS_SOURCES);
}

static __always_inline int report(__u32 kind, enum source_edge edge, __s64 pages)
{
	if (current_is_target())
		send_stall(kind, edge, pages);
	return 0;
}

/* The kernel's own compaction in the background stalls no allocation. */
static __always_inline bool is_in_background(void)
{
	char name[sizeof(COMPACTION_THREAD)];

	if (!(CURRENT_FIELD(flags) & PF_KTHREAD))
		return false;
	bpf_get_current_comm(name, sizeof(name));
	for (__u32 i = 0; i < sizeof(name) - 1; i++)
		if (name[i] != COMPACTION_THREAD[i])
			return false;
	return true;
}

/* Of these tracepoints' arguments, only an end's first is the same in every kernel. */

SEC("tp_btf/mm_vmscan_direct_reclaim_begin")
int BPF_PROG(on_reclaim_begin)
{
	return report(DIRECT, EDGE_BEGIN, 0);
}

SEC("tp_btf/mm_vmscan_direct_reclaim_end")
int BPF_PROG(on_reclaim_end, long pages)
{
	return report(DIRECT, EDGE_END, pages);
}

SEC("tp_btf/mm_vmscan_memcg_reclaim_begin")
int BPF_PROG(on_cgroup_reclaim_begin)
{
	return report(CGROUP, EDGE_BEGIN, 0);
}

SEC("tp_btf/mm_vmscan_memcg_reclaim_end")
int BPF_PROG(on_cgroup_reclaim_end, long pages)
{
	return report(CGROUP, EDGE_END, pages);
}

SEC("tp_btf/mm_compaction_begin")
int BPF_PROG(on_compaction_begin)
{
	return is_in_background() ? 0 : report(COMPACTION, EDGE_BEGIN, 0);
}

SEC("tp_btf/mm_compaction_end")
int BPF_PROG(on_compaction_end)
{
	return is_in_background() ? 0 : report(COMPACTION, EDGE_END, 0);
}
