#include "analysis/path/parallelism.h"

static void widen(struct parallelism *parallelism)
{
	for (int kind = 0; kind < BUSY_KINDS; kind++) {
		uint64_t *buckets = parallelism->busy_ns[kind];

		for (size_t i = 0; i < PARALLELISM_BUCKETS; i++)
			buckets[i] = 2 * i < PARALLELISM_BUCKETS
					     ? buckets[2 * i] + buckets[2 * i + 1]
					     : 0;
	}
	parallelism->width_shift++;
}

static uint64_t since_start(const struct parallelism *parallelism, uint64_t ts)
{
	return ts - MIN(ts, parallelism->start_ns);
}

static uint64_t end_of_bucket(const struct parallelism *parallelism, uint64_t at)
{
	return ((at >> parallelism->width_shift) + 1) << parallelism->width_shift;
}

void parallelism__add(struct parallelism *parallelism, enum busy_kind kind, struct time_range busy)
{
	uint64_t end = since_start(parallelism, busy.end_ns);

	while (end >> parallelism->width_shift >= PARALLELISM_BUCKETS)
		widen(parallelism);
	for (uint64_t at = since_start(parallelism, busy.start_ns), next; at < end; at = next) {
		next = MIN(end, end_of_bucket(parallelism, at));
		parallelism->busy_ns[kind][at >> parallelism->width_shift] += next - at;
	}
}

static double mean_in(const struct parallelism *parallelism, enum busy_kind kind,
		      struct time_range range)
{
	uint64_t start = since_start(parallelism, range.start_ns);
	uint64_t end = since_start(parallelism, range.end_ns);
	uint32_t shift = parallelism->width_shift;
	double sum = 0;

	for (uint64_t at = start, next; at < end && at >> shift < PARALLELISM_BUCKETS; at = next) {
		next = MIN(end, end_of_bucket(parallelism, at));
		sum += (double)parallelism->busy_ns[kind][at >> shift] * (double)(next - at);
	}
	return end > start ? sum / (double)(1ULL << shift) / (double)(end - start) : 0;
}

void parallelism__sample(const struct parallelism *parallelism, struct time_range range,
			 struct parallelism_point *points, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t step_ns = (range.end_ns - range.start_ns) / count;
		uint64_t start_ns = range.start_ns + i * step_ns;

		points[i].start_ns = start_ns;
		for (int kind = 0; kind < BUSY_KINDS; kind++)
			points[i].busy[kind] =
				mean_in(parallelism, kind,
					(struct time_range){ start_ns, start_ns + step_ns });
	}
}
