/* A perf map and a jitdump. The first byte chooses the runtime, and how the file changes. */
#include <string.h>

#include "fuzz.h"
#include "live/stacks/jit/dump.h"
#include "live/stacks/jit/perf_map.h"

#define ROUNDS 4
#define ROUND_NS 200
#define WITHHOLDS_FILES 4
#define IS_REWRITTEN 8

static void check(struct jit_answer answer, const struct jit_style *style)
{
	if (answer.name &&
	    (answer.is_doubtful || strlen(answer.name->function) >= JIT_TEXT_SIZE ||
	     strlen(answer.name->file) >= (style->withholds_files ? 1 : JIT_TEXT_SIZE)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	MEMORY_FILE file = memory_file__create("", 0);
	CLEANUP(perf_map__free) struct perf_map map = { 0 };
	CLEANUP(jit_dump__free) struct jit_dump dump = { 0 };

	for (uint64_t round = 1; size && round <= ROUNDS; round++) {
		size_t end = (size - 1) * round / ROUNDS;
		size_t begin = data[0] & IS_REWRITTEN ? (size - 1) * (round - 1) / ROUNDS : 0;
		struct jit_reading reading = {
			.fd = file.fd,
			.version = { .inode = 1, .size = end - begin, .written_ns = round },
			.birth = { (round - 1) * ROUND_NS, round * ROUND_NS },
			.needed_from_ns = (round - 1) * ROUND_NS / 2,
			.style = { data[0] % JIT_RUNTIMES, data[0] & WITHHOLDS_FILES },
		};

		if (ftruncate(file.fd, 0) || pwrite(file.fd, data + 1 + begin, end - begin, 0) < 0)
			abort();
		perf_map__read(&map, &reading);
		jit_dump__read(&dump, &reading);
		for (uint64_t step = 0; step < 20; step++) {
			check(perf_map__find(&map, 0x1000 + 16 * step, 50 * step), &reading.style);
			check(jit_dump__find(&dump, 0x1000 + 16 * step, 50 * step), &reading.style);
		}
	}
	return 0;
}
