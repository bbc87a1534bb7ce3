#include <errno.h>
#include <string.h>
#include <sys/user.h>

#include "base/util.h"
#include "live/probes/matching.h"
#include "live/probes/registers.h"
#include "live/probes/spec.h"
#include "live/stacks/address_spaces.h"
#include "unit.h"

static void colons_of_paths_and_namespaces_are_told_apart(void **state)
{
	struct probe_spec spec;

	(void)state;
	assert_int_equal(probe_spec__parse("ns::f(int)", false, &spec), 0);
	assert_null(spec.binary);
	assert_string_equal(spec.pattern, "ns::f(int)");
	assert_int_equal(
		probe_spec__parse("/opt/a@2/lib.so:ns::*@path=arg2:str,ret:i32", false, &spec), 0);
	assert_string_equal(spec.binary, "/opt/a@2/lib.so");
	assert_string_equal(spec.pattern, "ns::*");
	assert_true(spec.arg_count == 1 && spec.args[0].position == 2 &&
		    spec.args[0].type == VALUE_TEXT);
	assert_true(spec.wants_result && spec.result_type == VALUE_I32);
	assert_int_equal(probe_spec__parse("app:shop:start..done", true, &spec), 0);
	assert_string_equal(spec.provider, "shop");
	assert_string_equal(spec.end_name, "done");
}

static void malformed_probes_are_refused(void **state)
{
	static const char *const texts[] = {
		"",	      "lib:",	   ":f",
		"f@",	      "f@arg0",	   "f@entry,ret",
		"f@a b=arg1", "f@ret:str", "f@arg1:str,arg2:str,arg3:str"
	};
	struct probe_spec spec;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_int_equal(probe_spec__parse(texts[i], false, &spec), -EINVAL);
}

static void usdt_operands_are_read(void **state)
{
	struct probe_arg arg;

	(void)state;
#ifdef __x86_64__
	const char *text = "-4@%r12d 8@-16(%rbp,%rax,8) 2@$-3 8@counter(%rip)";

	assert_true(registers__usdt_arg(text, 1, &arg) && arg.location == FROM_REGISTER &&
		    arg.is_signed && arg.size == 4);
	assert_int_equal(arg.base_register, offsetof(struct user_regs_struct, r12));
	assert_true(registers__usdt_arg(text, 2, &arg) && arg.location == FROM_MEMORY &&
		    arg.constant == -16 && arg.scale == 8);
#else
	const char *text = "-4@x12 8@[sp, -16] 2@-3 8@[x1, x2]";

	assert_true(registers__usdt_arg(text, 1, &arg) && arg.location == FROM_REGISTER &&
		    arg.base_register == 96);
	assert_true(registers__usdt_arg(text, 2, &arg) && arg.location == FROM_MEMORY &&
		    arg.constant == -16);
#endif
	assert_true(registers__usdt_arg(text, 3, &arg) && arg.location == FROM_CONSTANT &&
		    arg.constant == -3);
	assert_false(registers__usdt_arg(text, 4, &arg));
	assert_false(registers__usdt_arg(text, 5, &arg));
}

static void the_nearest_names_are_suggested(void **state)
{
	static const char *const names[] = { "main", "parse_files", "parse_file",
					     "json::parse_fiel_x", "pause" };
	struct suggestions suggestions = { .wanted = "parse_fiel" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		suggestions__consider(&suggestions, names[i]);
	assert_string_equal(suggestions__text(&suggestions),
			    "; did you mean parse_files, parse_file or json::parse_fiel_x?");
}

static void a_new_mapping_replaces_only_what_it_covers(void **state)
{
	struct address_spaces spaces = { 0 };
	const struct address_space *space;

	(void)state;
	address_spaces__add(&spaces, &(struct sampled_process){ .pid = INT32_MAX });
	address_spaces__map(
		&spaces, INT32_MAX,
		&(struct code_mapping){ 100, 100, 1000, 5, .path = "/no/such/library" });
	address_spaces__map(&spaces, INT32_MAX,
			    &(struct code_mapping){ 140, 20, 0, 0, .path = "//anon" });
	space = idmap__get(&spaces.by_pid, INT32_MAX);
	assert_non_null(address_space__find(space, 139)->module);
	assert_null(address_space__find(space, 140)->module);
	assert_int_equal(address_space__find(space, 160)->file_offset, 1060);
	assert_null(address_space__find(space, 200));
	address_spaces__free(&spaces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(colons_of_paths_and_namespaces_are_told_apart),
		cmocka_unit_test(malformed_probes_are_refused),
		cmocka_unit_test(usdt_operands_are_read),
		cmocka_unit_test(the_nearest_names_are_suggested),
		cmocka_unit_test(a_new_mapping_replaces_only_what_it_covers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
