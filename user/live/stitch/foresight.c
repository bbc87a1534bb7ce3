#include "live/stitch/foresight.h"

static ALWAYS_INLINE void prefetch_thread(const struct thread *thread)
{
	prefetch_range(thread, offsetof(struct thread, info.start_ns));
}

/* Each loop is short and has no branch to mispredict, so its misses overlap. */
void foresight__fetch(const struct stitcher *stitcher, const struct placed_record *records,
		      size_t count)
{
	static const struct thread nobody;
	uint32_t coming[FORESEEN_RECORDS];
	size_t coming_count = 0;

	for (size_t i = 0; i < count; i++) {
		const struct thread *running = stitcher->cpus[MAX(records[i].cpu, 0)].current;

		__builtin_prefetch(records[i].record);
		prefetch_thread(running ? running : &nobody);
		coming[coming_count] = records[i].coming_tid;
		coming_count += records[i].coming_tid != 0;
	}
	for (size_t i = 0; i < coming_count; i++)
		idmap__prefetch(&stitcher->threads, coming[i]);
	for (size_t i = 0; i < coming_count; i++) {
		const struct thread *thread = idmap__get(&stitcher->threads, coming[i]);

		prefetch_thread(thread ? thread : &nobody);
	}
}
