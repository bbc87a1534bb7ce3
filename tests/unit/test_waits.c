#include "analysis/wait_table.h"
#include "live/stitch/resources.h"
#include "live/stitch/stitcher.h"
#include "unit.h"

#define MANY 100000

static void count_wait(struct wait_table *table, const char *name, bool is_idle, uint64_t ns)
{
	union resource_space space;
	struct wait_row *row = wait_table__need(
		table, 0, resource__make(&space, (struct resource){ .kind = RESOURCE_FILE }, name),
		is_idle);

	assert_non_null(row);
	assert_int_equal(histogram__add(&row->durations, ns), 0);
}

static void many_resources_fold_into_one_row_and_the_slow_one_stays(void **state)
{
	CLEANUP(wait_table__free) struct wait_table table = { 0 };
	uint64_t count = 0, total_ns = 0, slow_count = 0;

	(void)state;
	for (int i = 0; i < MANY; i++) {
		char name[32];

		snprintf(name, sizeof(name), "/data/%d", i);
		/* The idle ones are longer than the slow one, and must not push it out. */
		count_wait(&table, name, i % 2, i % 2 ? 1000000 : 10);
		if (i % 1000 == 0)
			count_wait(&table, "/slow", false, 500);
		assert_true(table.rows.count <= MAX_WAIT_ROWS);
	}
	wait_table__finish(&table);
	vector__for_each (&table.rows, row) {
		count += wait_row__count(*row);
		total_ns += (*row)->durations.total;
		if (strcmp((*row)->resource->name, "/slow") == 0)
			slow_count = wait_row__count(*row);
	}
	assert_int_equal(slow_count, MANY / 1000);
	assert_int_equal(count, MANY + slow_count);
	assert_int_equal(total_ns, MANY / 2 * 1000010ULL + slow_count * 500);
	assert_true(table.rows.items[0]->is_rest && table.rows.items[0]->is_idle);
}

static uint64_t key_in_first_bucket(uint64_t number)
{
	return KEY_IS_HASHED | number * KEY_BUCKETS * 2;
}

static const char *describe(struct stitcher *stitcher, uint64_t key, uint8_t flags,
			    const char *names, size_t size)
{
	struct record_resource record = { .head.flags = flags, .key = key, .inode = 77 };

	memcpy(record.text, names, size);
	return resources__add(stitcher, &record, RESOURCE_HEAD_SIZE + size)->resource->name;
}

static void the_stitcher_forgets_only_what_the_kernel_has(void **state)
{
	struct stitcher *stitcher = stitcher__create(&(struct stitcher_config){ .cpu_count = 1 });

	(void)state;
	for (uint64_t number = 1; number <= 10; number++) {
		/* Describing a key again must not push another out. */
		for (int again = 0; again < 3; again++)
			describe(stitcher, key_in_first_bucket(number), PATH_IS_WHOLE, "a", 2);
	}
	for (uint64_t number = 1; number <= 10; number++)
		assert_int_equal(resources__find(stitcher, key_in_first_bucket(number)) != NULL,
				 number > 7);
	stitcher__destroy(stitcher);
}

static void a_path_is_whole_or_says_that_it_is_not(void **state)
{
	struct stitcher *stitcher = stitcher__create(&(struct stitcher_config){ .cpu_count = 1 });
	uint64_t key = KEY_IS_HASHED;

	(void)state;
	assert_string_equal(describe(stitcher, key, PATH_IS_WHOLE, "c\0\xff\0a", 6), "/a/\\xff/c");
	assert_string_equal(describe(stitcher, key, PATH_IS_WHOLE, "", 0), "/");
	assert_string_equal(describe(stitcher, key, 0, "c\0b", 4), ".../b/c");
	assert_string_equal(describe(stitcher, key, 0, "", 0), "file:[77]");
	assert_string_equal(describe(stitcher, key, PATH_IS_DETACHED, "memfd:x", 8), "memfd:x");
	stitcher__destroy(stitcher);
}

static void a_thread_keeps_its_name_when_it_is_credited_after_its_exit(void **state)
{
	const uint32_t holder = 3;
	struct credits credits = { 0 };

	(void)state;
	credits__add(&credits, (struct waker){ .tid = 7 }, holder, 30);
	credits__add(&credits, (struct waker){ .tid = 7 }, 0, 5);
	credits__add(&credits, (struct waker){ .tid = 8 }, 0, 1);
	assert_int_equal(credits.of[0].entry, holder);
	assert_int_equal(credits.of[0].wait_ns, 35);
	assert_string_equal(credit__names(&credits.of[1], NULL).name, "(unknown)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_resources_fold_into_one_row_and_the_slow_one_stays),
		cmocka_unit_test(the_stitcher_forgets_only_what_the_kernel_has),
		cmocka_unit_test(a_path_is_whole_or_says_that_it_is_not),
		cmocka_unit_test(a_thread_keeps_its_name_when_it_is_credited_after_its_exit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
