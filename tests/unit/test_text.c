#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "unit.h"

static void cleaning_cuts_only_between_characters_and_escapes(void **state)
{
	static const struct {
		const char *text;
		size_t capacity;
		const char *cleaned;
	} cases[] = {
		{ "abc", 1, "" },
		{ "abc", 3, "ab" },
		{ "a\U0001f9f5", 5, "a" },
		{ "a\U0001f9f5", 6, "a\U0001f9f5" },
		{ "a\xffz", 5, "a" },
		{ "a\xffz", 6, "a\\xff" },
		{ "a\xffz", 7, "a\\xffz" },
		{ "\xe2\x82\u20ac", 11, "\\xe2\\x82" },
		{ "\xe2\x82\u20ac", 12, "\\xe2\\x82\u20ac" },
		{ "\ufffd\U0010ffff", 8, "\ufffd\U0010ffff" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *out = malloc(cases[i].capacity);

		assert_int_equal(text__clean_into(out, cases[i].capacity, cases[i].text),
				 strlen(cases[i].cleaned));
		assert_string_equal(out, cases[i].cleaned);
	}
}

static void cleaning_reads_no_further_than_its_size(void **state)
{
	char out[CLEAN_SIZE(3)];

	(void)state;
	assert_int_equal(text__clean(out, "a\u20ac", 3), 9);
	assert_string_equal(out, "a\\xe2\\x82");
}

static void hidden_characters_are_told_from_others(void **state)
{
	uint32_t code;

	(void)state;
	assert_int_equal(text__hidden_character("\u202ez", 4, &code), 3);
	assert_int_equal(code, 0x202e);
	assert_int_equal(text__hidden_character("\U000e0041", 4, &code), 4);
	assert_int_equal(code, 0xe0041);
	assert_int_equal(text__hidden_character("\u202e", 2, &code), 0);
	assert_int_equal(text__hidden_character("\u20ac", 3, &code), 0);
	assert_int_equal(text__hidden_character("\x9b", 1, &code), 0);
}

static void printing_counts_terminal_columns(void **state)
{
	static const struct {
		const char *text;
		size_t max_width;
		const char *printed;
		size_t width;
	} cases[] = {
		{ "caf\u00e9", 4, "caf\u00e9", 4 },
		{ "cafe\u0301", 4, "cafe\u0301", 4 },
		{ "abcde", 4, "abc\u2026", 4 },
		{ "\u65e5\u672c\u8a9e", 0, "\u65e5\u672c\u8a9e", 6 },
		{ "\u65e5\u672c\u8a9e", 4, "\u65e5\u2026", 3 },
		{ "\U0001f9f5", 0, "\U0001f9f5", 2 },
		{ "\ufffd", 0, "\ufffd", 1 },
		{ "\x1b[m\xff", 0, "\\x1b[m\\xff", 10 },
		{ "\u202e", 0, "\\xe2\\x80\\xae", 12 },
		{ "a\xff\xff", 8, "a\\xff\u2026", 6 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char printed[32] = "";
		FILE *out = fmemopen(printed, sizeof(printed), "w");

		assert_non_null(out);
		assert_int_equal(text__print(out, cases[i].text, cases[i].max_width),
				 cases[i].width);
		fclose(out);
		assert_string_equal(printed, cases[i].printed);
		assert_int_equal(text__print(NULL, cases[i].text, cases[i].max_width),
				 cases[i].width);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cleaning_cuts_only_between_characters_and_escapes),
		cmocka_unit_test(cleaning_reads_no_further_than_its_size),
		cmocka_unit_test(hidden_characters_are_told_from_others),
		cmocka_unit_test(printing_counts_terminal_columns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
