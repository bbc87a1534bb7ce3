#include <string.h>

#include "base/util.h"
#include "live/stacks/unwind.h"
#include "unit.h"

#define PID INT32_MAX
#define CODE 0x1000
#define STACK 0x100000

static struct record_stack stack;

static void put_word(size_t offset, uint64_t word)
{
	memcpy(stack.user + offset, &word, sizeof(word));
}

/* Code with no unwind table, whose frames of `size` bytes are linked by frame pointers. */
static void link_frames(size_t count, size_t size)
{
	stack = (struct record_stack){ .head.flags = STACK_IS_COPY,
				       .pc = CODE,
				       .sp = STACK,
				       .frame_pointer = STACK,
				       .user_size = (uint32_t)(count * size) };
	for (size_t i = 0; i < count; i++) {
		put_word(i * size, i + 1 < count ? STACK + (i + 1) * size : 0);
		put_word(i * size + sizeof(uint64_t), CODE + 8);
	}
}

static void assert_walk(bool use_tables, size_t depth, bool is_truncated)
{
	static struct native_stack native;
	struct address_spaces spaces = { 0 };

	address_spaces__add(&spaces, &(struct sampled_process){ .pid = PID });
	address_spaces__map(&spaces, PID, &(struct code_mapping){ CODE, 100, .path = "//anon" });
	unwind(&spaces, idmap__get(&spaces.by_pid, PID), &stack, use_tables, &native);
	address_spaces__free(&spaces);
	assert_int_equal(native.depth, depth);
	assert_int_equal(native.is_truncated, is_truncated);
}

static void a_chain_that_ends_in_zero_is_whole(void **state)
{
	(void)state;
	link_frames(3, 16);
	assert_walk(true, 4, false);
	put_word(2 * 16 + 8, 0);
	assert_walk(true, 3, false);
}

static void a_page_that_was_absent_is_no_root(void **state)
{
	(void)state;
	link_frames(3, STACK_PAGE);
	memset(stack.user + STACK_PAGE, 0, STACK_PAGE);
	assert_walk(true, 2, true);
}

static void a_broken_chain_is_usual_without_tables(void **state)
{
	(void)state;
	link_frames(3, 16);
	put_word(16, 1);
	assert_walk(true, 3, true);
	assert_walk(false, 3, false);
}

static void a_stack_that_outgrows_its_record_is_truncated(void **state)
{
	size_t pages = MAX_STACK_COPY / STACK_PAGE;

	(void)state;
	link_frames(MAX_NATIVE_FRAMES, 16);
	assert_walk(false, MAX_NATIVE_FRAMES, true);
	link_frames(pages, STACK_PAGE);
	put_word((pages - 1) * STACK_PAGE, STACK + pages * STACK_PAGE);
	assert_walk(false, pages + 1, true);

	stack = (struct record_stack){ .user_size = MAX_USER_FRAMES * sizeof(uint64_t) };
	for (size_t i = 0; i < MAX_USER_FRAMES; i++)
		put_word(i * sizeof(uint64_t), CODE + 8);
	assert_walk(false, MAX_USER_FRAMES, true);
	stack.user_size -= sizeof(uint64_t);
	assert_walk(false, MAX_USER_FRAMES - 1, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_that_ends_in_zero_is_whole),
		cmocka_unit_test(a_page_that_was_absent_is_no_root),
		cmocka_unit_test(a_broken_chain_is_usual_without_tables),
		cmocka_unit_test(a_stack_that_outgrows_its_record_is_truncated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
