/* Names of generated code, their history, the files that give them, and the stacks that wait. */
#include <string.h>
#include <sys/mman.h>

#include "live/stacks/held_stacks.h"
#include "live/stacks/jit/dump.h"
#include "live/stacks/jit/perf_map.h"
#include "unit.h"

#define DOUBTFUL "?"

static void labels_become_names(void **state)
{
	static const struct {
		struct jit_style style;
		const char *label, *name;
	} cases[] = {
		{ { RUNTIME_NODE, false }, "JS:*hot /app/x.js:3:13", "hot|/app/x.js|3" },
		{ { RUNTIME_NODE, false }, "JS:~hot /app/x.js:3:13", "hot|/app/x.js|3" },
		{ { RUNTIME_OTHER, false }, "LazyCompile:hot x.js:3", "hot|x.js|3" },
		{ { RUNTIME_NODE, false }, "JS:^get v /a b/x.js:2:1", "get v|/a b/x.js|2" },
		{ { RUNTIME_NODE, false }, "JS:*'f file:///x.mjs:7:1", "f|/x.mjs|7" },
		{ { RUNTIME_NODE, false }, "Eval:~ node:fs:9:1", "(anonymous:9)|node:fs|9" },
		{ { RUNTIME_NODE, true }, "JS:*hot /app/x.js:3:13", "hot||3" },
		{ { RUNTIME_NODE, false }, "Builtin:Abort", "Builtin:Abort||0 stub" },
		{ { RUNTIME_OTHER, false }, "Script: hot loop", "Script: hot loop||0" },
		{ { RUNTIME_OTHER, false }, "int a.b(c)", "int a.b(c)||0" },
		{ { RUNTIME_OTHER, true }, "TRACE_1 /app/x.lua:3", "TRACE_1||0" },
		{ { RUNTIME_OTHER, true }, "py::f:x.py", "py::f||0" },
		{ { RUNTIME_JVM, false }, "int[] a.Cart.total(int, a.B)", "a.Cart.total||0" },
		{ { RUNTIME_JVM, false },
		  "void A$$Lambda$17/0x00007f0a8.run()",
		  "A$$Lambda.run||0" },
		{ { RUNTIME_JVM, true }, "La/Cart;::total", "La/Cart;::total||0" },
		{ { RUNTIME_JVM, false }, "Interpreter", "Interpreter||0 stub" },
		{ { RUNTIME_JVM, true }, "I2C/C2I adapters(0xb)", "I2C/C2I adapters(0xb)||0 stub" },
	};
	char text[3 * JIT_TEXT_SIZE];
	struct jit_texts texts;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct jit_name name = jit_name__parse(cases[i].label, cases[i].style, &texts);

		snprintf(text, sizeof(text), "%s|%s|%u%s", name.function, name.file, name.line,
			 name.is_stub ? " stub" : "");
		assert_string_equal(text, cases[i].name);
	}
}

static const char *text_of(struct jit_answer answer)
{
	if (answer.is_doubtful)
		return DOUBTFUL;
	return answer.name ? answer.name->function : "";
}

static void add(struct jit_history *history, uint64_t start, uint64_t size, const char *function,
		struct jit_birth birth)
{
	const struct jit_name name = { .function = function, .file = "" };

	assert_int_equal(jit_history__add(history, start, size, &name, birth), 0);
}

static void a_reused_address_is_doubtful_only_while_it_changes(void **state)
{
	CLEANUP(jit_history__free) struct jit_history history = { 0 };

	(void)state;
	add(&history, 0x3f0, 0x100, "old", (struct jit_birth){ 10, 20 });
	add(&history, 0x400, 0x8000, "new", (struct jit_birth){ 30, 40 });
	add(&history, 0x400, 0x10, "new", (struct jit_birth){ 50, 60 });
	assert_string_equal(text_of(jit_history__find(&history, 0x404, 5)), "old");
	assert_string_equal(text_of(jit_history__find(&history, 0x404, 25)), "old");
	assert_string_equal(text_of(jit_history__find(&history, 0x404, 35)), DOUBTFUL);
	assert_string_equal(text_of(jit_history__find(&history, 0x404, 45)), "new");
	assert_string_equal(text_of(jit_history__find(&history, 0x404, 55)), "new");
	assert_string_equal(text_of(jit_history__find(&history, 0x83ff, 45)), "new");
	assert_string_equal(text_of(jit_history__find(&history, 0x8400, 45)), "");
}

static void endless_reuse_takes_bounded_memory_and_gives_no_wrong_name(void **state)
{
	CLEANUP(jit_history__free) struct jit_history history = { 0 };
	char name[16];

	(void)state;
	for (uint32_t ts = 1; ts <= 5000; ts++) {
		snprintf(name, sizeof(name), "f%u", ts);
		add(&history, 0x1000, 0x40, name, (struct jit_birth){ ts, ts });
	}
	assert_in_range(history.bytes, 1, 64 * KIB);
	assert_string_equal(text_of(jit_history__find(&history, 0x1000, 4990)), "f4990");
	assert_string_equal(text_of(jit_history__find(&history, 0x1000, 10)), DOUBTFUL);
}

/* Gives the file this content, as found by a look at `ts`. */
static void rewrite(struct jit_reading *reading, uint64_t ts, const void *content, size_t size)
{
	assert_int_equal(ftruncate(reading->fd, 0), 0);
	assert_int_equal(pwrite(reading->fd, content, size, 0), size);
	reading->version = (struct file_version){ .inode = 1, .size = size, .written_ns = ts };
	reading->birth = (struct jit_birth){ reading->birth.by_ns, ts };
}

static void read_map(struct perf_map *map, struct jit_reading *reading, uint64_t ts,
		     const char *content)
{
	rewrite(reading, ts, content, strlen(content));
	assert_true(perf_map__read(map, reading) >= 0);
}

static void a_map_is_followed_through_halves_and_editions(void **state)
{
	CLEANUP(perf_map__free) struct perf_map map = { 0 };
	AUTO_CLOSE int fd = memfd_create("map", 0);
	struct jit_reading reading = { .fd = fd, .process_start_ns = 10 };

	(void)state;
	read_map(&map, &reading, 5, "10 8 stale\n");
	read_map(&map, &reading, 20, "10 8 stale\n20 8 kept\n30 8 fir");
	assert_string_equal(text_of(perf_map__find(&map, 0x10, 25)), "");
	assert_string_equal(text_of(perf_map__find(&map, 0x30, 25)), "");
	read_map(&map, &reading, 30, "10 8 stale\n20 8 kept\n30 8 first\n");
	assert_string_equal(text_of(perf_map__find(&map, 0x30, 15)), "first");
	read_map(&map, &reading, 50, "0x40 0x8 added\n20 8 kept\n30 8 second\n");
	assert_string_equal(text_of(perf_map__find(&map, 0x30, 40)), DOUBTFUL);
	assert_string_equal(text_of(perf_map__find(&map, 0x30, 60)), "second");
	assert_string_equal(text_of(perf_map__find(&map, 0x20, 40)), "kept");
	assert_string_equal(text_of(perf_map__find(&map, 0x40, 40)), "added");
}

static void a_load_counts_once_its_label_is_written(void **state)
{
	const struct {
		uint32_t header[10];
		uint64_t load[7];
		char label[4], code[12];
	} file = { { 0x4A695444, 1, 40 }, { 72ULL << 32, 7, 0, 0x100, 0x100, 12 }, "hot", "" };
	CLEANUP(jit_dump__free) struct jit_dump dump = { 0 };
	AUTO_CLOSE int fd = memfd_create("dump", 0);
	struct jit_reading reading = { .fd = fd };

	(void)state;
	for (size_t size = 1; size <= sizeof(file); size++) {
		rewrite(&reading, size, &file, size);
		assert_true(jit_dump__read(&dump, &reading) >= 0);
		assert_string_equal(text_of(jit_dump__find(&dump, 0x100, 8)),
				    size >= sizeof(file) - sizeof(file.code) ? "hot" : "");
	}
}

static struct bytes numbered_stack(uint32_t number)
{
	static uint32_t words[700];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = number;
	return (struct bytes){ (const void *)words, 4 + number % (sizeof(words) - 4) };
}

static void held_stacks_come_back_in_order(void **state)
{
	CLEANUP(stack_store__free) struct stack_store store = { 0 };
	struct held_stacks queues[2] = { 0 };
	uint32_t added[2] = { 0 }, taken[2] = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int step = 0; step < 8000 || queues[0].count || queues[1].count; step++) {
		uint32_t which = random_below(&seed, 2);
		struct held_stacks *held = &queues[which];
		struct bytes stack, expected;

		if (step < 8000 && random_below(&seed, 4)) {
			assert_true(held_stacks__add(held, &store, numbered_stack(added[which]++)));
			assert_in_range(held->oldest.capacity + held->newest.capacity, 1, MIB);
		} else if ((stack = held_stacks__peek(held, &store)).size) {
			expected = numbered_stack(taken[which]++);
			assert_int_equal(stack.size, expected.size);
			assert_memory_equal(stack.data, expected.data, stack.size);
			held_stacks__pop(held);
		}
	}
	assert_memory_equal(added, taken, sizeof(added));
	assert_true(store.file_size && !store.lost);
	held_stacks__free(&queues[0]);
	held_stacks__free(&queues[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(labels_become_names),
		cmocka_unit_test(a_reused_address_is_doubtful_only_while_it_changes),
		cmocka_unit_test(endless_reuse_takes_bounded_memory_and_gives_no_wrong_name),
		cmocka_unit_test(a_map_is_followed_through_halves_and_editions),
		cmocka_unit_test(a_load_counts_once_its_label_is_written),
		cmocka_unit_test(held_stacks_come_back_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
