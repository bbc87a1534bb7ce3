#include <errno.h>
#include <string.h>

#include "base/idmap.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "base/vector.h"
#include "model/names.h"
#include "unit.h"

static void times_and_sizes_parse_exactly(void **state)
{
	static const struct {
		int (*parse)(const char *, uint64_t *);
		const char *text;
		int error;
		uint64_t value;
	} cases[] = {
		{ units__parse_time, "500ms", 0, 500000000 },
		{ units__parse_time, "1.5m", 0, 90000000000 },
		{ units__parse_time, "2h", 0, 7200000000000 },
		{ units__parse_time, "10", 0, 10000000000 },
		{ units__parse_time, ".25", 0, 250000000 },
		{ units__parse_time, "9000000000.000000001", 0, 9000000000000000001 },
		{ units__parse_time, "50us", 0, 50000 },
		{ units__parse_time, "", -EINVAL, 0 },
		{ units__parse_time, "-1s", -EINVAL, 0 },
		{ units__parse_time, "1.2.3", -EINVAL, 0 },
		{ units__parse_time, "1e3", -EINVAL, 0 },
		{ units__parse_time, "ms", -EINVAL, 0 },
		{ units__parse_time, "99999999999h", -ERANGE, 0 },
		{ units__parse_size, "64K", 0, 65536 },
		{ units__parse_size, "8MiB", 0, 8388608 },
		{ units__parse_size, "1.5m", 0, 1572864 },
		{ units__parse_size, "8X", -EINVAL, 0 },
		{ units__parse_count, "1.0", -EINVAL, 0 },
		{ units__parse_count, "99999999999999999999999999999999999999999", -ERANGE, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 0;

		assert_int_equal(cases[i].parse(cases[i].text, &value), cases[i].error);
		assert_int_equal(value, cases[i].value);
	}
}

static void figures_read_well(void **state)
{
	(void)state;
	assert_string_equal(units__time(1234567).text, "1.23 ms");
	assert_string_equal(units__time(999).text, "999 ns");
	assert_string_equal(units__size(16 * MIB).text, "16.0 MiB");
	assert_string_equal(units__count(1234567).text, "1,234,567");
	assert_string_equal(units__count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void any_bytes_become_utf8(void **state)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\xa7\xb5", "caf\xc3\xa9 \xf0\x9f\xa7\xb5" },
		{ "cut\xe2\x82", "cut\\xe2\\x82" },
		{ "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
		{ "\xff", "\\xff" },
	};
	char out[CLEAN_SIZE(16)];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text__clean(out, cases[i][0], 16);
		assert_string_equal(out, cases[i][1]);
		assert_int_equal(text__clean_size(cases[i][0]), strlen(cases[i][1]) + 1);
	}
	text__clean_into(out, 5, "caf\xc3\xa9");
	assert_string_equal(out, "caf");
}

static void idmap_agrees_with_an_array(void **state)
{
	static char values[500];
	void *expected[500] = { 0 };
	struct idmap map = { 0 };
	uint64_t random = 3;

	(void)state;
	for (int i = 0; i < 200000; i++) {
		uint32_t key = random_below(&random, 500);

		assert_ptr_equal(idmap__get(&map, key), expected[key]);
		if (random_below(&random, 2)) {
			assert_ptr_equal(idmap__remove(&map, key), expected[key]);
			expected[key] = NULL;
		} else {
			expected[key] = &values[key];
			idmap__put(&map, key, expected[key]);
		}
	}
	assert_true(map.capacity <= 1024);
	idmap__clear(&map, NULL);
}

static void names_are_unique_and_bounded(void **state)
{
	struct names *names = names__create();
	const struct name *first = names__intern(names, "sys_read");
	char text[16];

	(void)state;
	assert_ptr_equal(names__intern(names, "fd"), &known_names[NAME_FD]);
	for (int i = 0; i < MAX_NAMES; i++) {
		snprintf(text, sizeof(text), "%d", i);
		names__intern(names, text);
	}
	assert_ptr_equal(names__intern(names, "sys_read"), first);
	assert_ptr_equal(names__intern(names, "one more"), &known_names[NAME_OVERFLOW]);
	names__destroy(names);
}

static void vectors_keep_their_items_in_order(void **state)
{
	AUTO_VECTOR struct u32_vector numbers = { 0 };
	uint32_t sum = 0;

	(void)state;
	vector__for_each (&numbers, number)
		fail();
	for (uint32_t i = 0; i < 100; i++)
		assert_int_equal(vector__append(&numbers, i), 0);
	vector__remove(&numbers, &numbers.items[10]);
	assert_int_equal(numbers.items[10], 11);
	assert_int_equal(*vector__pop(&numbers), 99);
	assert_int_equal(*vector__last(&numbers), 98);
	assert_int_equal(*vector__reach(&numbers, 3), 3);
	assert_int_equal(*vector__reach(&numbers, 999), 0);
	assert_int_equal(numbers.count, 1000);
	vector__for_each (&numbers, number)
		sum += *number;
	assert_int_equal(sum, 99 * 98 / 2 - 10);
	assert_int_equal(vector__reserve(&numbers, SIZE_MAX), -ENOMEM);
	assert_int_equal(numbers.count, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_and_sizes_parse_exactly),
		cmocka_unit_test(figures_read_well),
		cmocka_unit_test(any_bytes_become_utf8),
		cmocka_unit_test(idmap_agrees_with_an_array),
		cmocka_unit_test(vectors_keep_their_items_in_order),
		cmocka_unit_test(names_are_unique_and_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
