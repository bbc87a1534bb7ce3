#include <string.h>

#include "base/short_name.h"
#include "base/util.h"
#include "symbols/frame_name.h"
#include "unit.h"

static void assert_named(const char *symbol, const char *expected)
{
	AUTO_FREE char *name = frame_name__of_symbol(symbol);

	assert_string_equal(name, expected);
}

static void assert_shortened(const char *whole, size_t capacity, const char *expected)
{
	AUTO_FREE char *name = strdup(whole);

	short_name__fit(name, capacity);
	assert_string_equal(name, expected);
}

static void copies_of_a_function_have_its_name(void **state)
{
	(void)state;
	assert_named("scale.part.0.constprop.1", "scale");
	assert_named("_ZN4shop4Cart3payEv.cold", "shop::Cart::pay");
	assert_named("_ZN4shop3pay17h0123456789abcdefE.llvm.123", "shop::pay");
	assert_named("_RNvCs1234_4shop3pay.llvm.123", "shop::pay");
	assert_named("main.(*cart).pay", "main.(*cart).pay");
}

static void the_deepest_template_arguments_go_first(void **state)
{
	static const char name[] = "Repo<map<string<char, traits>, vector<long> > >::load<int>";

	(void)state;
	assert_shortened(name, sizeof(name), name);
	assert_shortened(name, 50, "Repo<map<string<...>, vector<...> > >::load<int>");
	assert_shortened(name, 40, "Repo<map<...> >::load<int>");
	assert_shortened(name, 24, "Repo<...>::load<int>");
}

static void operators_and_arrows_are_no_brackets(void **state)
{
	(void)state;
	assert_shortened("Out<some::long_type>::operator<< <other::long_type>", 30,
			 "Out<...>::operator<< <...>");
	assert_shortened("run<fn(u8) -> some::long_type>::go", 20, "run<...>::go");
	assert_shortened("<Map<some::long_type> as Drop>::drop", 30, "<Map<...> as Drop>::drop");
}

static void a_plain_name_loses_its_middle_between_characters(void **state)
{
	(void)state;
	assert_shortened("first::second::third::fourth::method", 22, "first:...urth::method");
	assert_shortened("\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9", 14,
			 "\u00e9...\u00e9\u00e9\u00e9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_of_a_function_have_its_name),
		cmocka_unit_test(the_deepest_template_arguments_go_first),
		cmocka_unit_test(operators_and_arrows_are_no_brackets),
		cmocka_unit_test(a_plain_name_loses_its_middle_between_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
