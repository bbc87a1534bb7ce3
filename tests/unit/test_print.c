/* Lines of traces that this machine cannot record, and the tables that lines are made from. */
#include "live/syscalls/selection.h"
#include "live/syscalls/table.h"
#include "report/print/constants.h"
#include "report/print/printer.h"
#include "unit.h"

static void assert_line(const char *machine, const char *name, const struct arg *args,
			uint8_t arg_count, const char *expected)
{
	struct trace_header header = { .host_count = 1 };
	struct name call = { KNOWN_NAME_COUNT, name };
	struct arg result = arg__int(NAME_RET, 0);
	AUTO_STATE state = state__create(1);
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	struct event events[] = {
		{ 1000, EVENT_SLICE_BEGIN, .tid = 7,
		  .slice = { .name = &call, .args = args, .arg_count = arg_count } },
		{ 13400, EVENT_SLICE_END, .tid = 7, .slice = { .args = &result, .arg_count = 1 } },
	};
	struct printer *printer;
	struct sink sink;
	char line[256];

	snprintf(header.machine, sizeof(header.machine), "%s", machine);
	printer = printer__create(&(struct print_options){ 0 }, &header, state, out);
	sink = state__sink(state, printer__sink(printer));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_int_equal(sink__put(&sink, &events[i]), 0);
	assert_int_equal(printer__finish(printer), 0);
	printer__destroy(printer);
	fclose(out);
	snprintf(line, sizeof(line), "0.000001 ? 7  %s\n", expected);
	assert_string_equal(text, line);
}

static void flags_are_those_of_the_machine_that_recorded(void **state)
{
	struct arg args[] = { arg__text(NAME_PATH, "d"), arg__int(NAME_ARG3, 0140000) };

	(void)state;
	assert_line("aarch64", "sys_openat", args, 2,
		    "openat(AT_FDCWD, \"d\", O_RDONLY|O_NOFOLLOW|O_DIRECTORY) = 0 <12 us>");
	assert_line("x86_64", "sys_openat", args, 2,
		    "openat(AT_FDCWD, \"d\", O_RDONLY|O_DIRECT|O_LARGEFILE) = 0 <12 us>");
	args[1].number = 0x10200001;
	assert_line("aarch64", "sys_openat", args, 2,
		    "openat(AT_FDCWD, \"d\", O_WRONLY|O_PATH|0x10000000) = 0 <12 us>");
}

static void an_arm_offset_starts_in_an_even_register(void **state)
{
	struct arg args[] = { arg__int(NAME_FD, 3), arg__int(NAME_SIZE, 9), arg__int(NAME_ARG5, 5),
			      arg__int(NAME_ARG6, 1), arg__text(NAME_ABI, "arm") };

	(void)state;
	assert_line("aarch64", "sys_pread64", args, 5,
		    "pread64(3, ..., 9, 4294967301) = 0 <12 us> (arm)");
}

static void a_missing_folder_is_not_taken_for_the_current_one(void **state)
{
	struct arg began = arg__text(NAME_BEGAN, "before tracing");

	(void)state;
	assert_line("x86_64", "sys_unlinkat", &began, 1,
		    "unlinkat(?, ?, ?) = 0 <12 us> (began before tracing)");
}

static void a_number_selects_by_the_machine_that_recorded(void **state)
{
	struct syscall_selection selection = { 0 };

	(void)state;
	assert_int_equal(syscall_selection__parse(&selection, "56,open"), 0);
	assert_true(syscall_selection__has_name(&selection, "openat", true));
	assert_false(syscall_selection__has_name(&selection, "openat", false));
	assert_true(syscall_selection__has_name(&selection, "clone", false));
	assert_true(syscall_selection__has_name(&selection, "open", true));
}

static uint8_t position_of(const struct signature *signature, enum meaning meaning)
{
	for (uint8_t i = 0; i < MAX_CALL_ARGS; i++)
		if (signature->args[i] == meaning)
			return i + 1;
	return 0;
}

/* The printer finds "fd", "size" and "path" by their meanings, and the recorder by the traits. */
static void signatures_agree_with_the_traits(void **state)
{
	size_t count;
	const struct syscall_info *calls = syscalls__all(&count);

	(void)state;
	for (const struct syscall_info *call = calls; call < calls + count; call++) {
		struct signature signature = signature__of(call->name, CALL_ABI_X86_64);
		uint8_t fd = position_of(&signature, AS_DIR);

		assert_true(!fd || (call->path_arg && fd == call->fd_arg));
		if (!fd)
			fd = position_of(&signature, AS_FD) | position_of(&signature, AS_FD_NUMBER);
		assert_true(!call->fd_arg || fd == call->fd_arg);
		assert_int_equal(position_of(&signature, AS_SIZE),
				 call->polls ? 0 : call->size_arg);
		assert_int_equal(position_of(&signature, AS_PATH), call->path_arg);
	}
}

static void every_meaning_with_names_has_one_table(void **state)
{
	(void)state;
	for (int meaning = AS_ACCESS; meaning < MEANINGS; meaning++)
		assert_int_equal(!!file_constants[meaning] + !!socket_constants[meaning] +
					 !!process_constants[meaning],
				 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_are_those_of_the_machine_that_recorded),
		cmocka_unit_test(an_arm_offset_starts_in_an_even_register),
		cmocka_unit_test(a_missing_folder_is_not_taken_for_the_current_one),
		cmocka_unit_test(a_number_selects_by_the_machine_that_recorded),
		cmocka_unit_test(signatures_agree_with_the_traits),
		cmocka_unit_test(every_meaning_with_names_has_one_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
