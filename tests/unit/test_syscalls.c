#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/util.h"
#include "live/capture/rings.h"
#include "live/syscalls/selection.h"
#include "live/syscalls/table.h"
#include "unit.h"

static void the_table_is_sorted_and_matches_the_c_library(void **state)
{
	size_t count;
	const struct syscall_info *calls = syscalls__all(&count);

	(void)state;
	for (size_t i = 1; i < count; i++)
		assert_true(strcmp(calls[i - 1].name, calls[i].name) < 0);
	assert_string_equal(syscalls__by_number(false, SYS_openat)->name, "openat");
	assert_string_equal(syscalls__by_number(false, SYS_futex)->name, "futex");
	assert_string_equal(syscalls__by_number(true, 20)->name, "getpid");
	assert_string_equal(syscalls__by_number(false, 462)->name, "mseal");
	assert_null(syscalls__by_number(false, -1));
	assert_null(syscalls__by_number(false, 9999));
}

static void waits_have_kinds(void **state)
{
	(void)state;
	assert_int_equal(syscalls__wait_kind(syscalls__by_name("recvfrom"), false, false),
			 WAIT_INPUT);
	assert_int_equal(syscalls__wait_kind(syscalls__by_name("write"), true, false), WAIT_OUTPUT);
	assert_int_equal(syscalls__wait_kind(syscalls__by_name("openat"), true, false), WAIT_INPUT);
	assert_int_equal(syscalls__wait_kind(syscalls__by_name("ppoll"), false, true), WAIT_SLEEP);
	assert_int_equal(syscalls__wait_kind(NULL, true, false), WAIT_INPUT);
	assert_int_equal(syscalls__wait_kind(NULL, false, false), WAIT_OTHER);
}

static void errors_have_names(void **state)
{
	(void)state;
	assert_string_equal(syscalls__errno_name(-ENOENT), "ENOENT");
	assert_string_equal(syscalls__errno_name(-512), "ERESTARTSYS");
	assert_null(syscalls__errno_name(0));
	assert_null(syscalls__errno_name(INT64_MIN));
}

static void lists_take_names_and_classes(void **state)
{
	struct syscall_selection selection = { 0 };

	(void)state;
	assert_int_equal(syscall_selection__parse(&selection, "read,%net"), 0);
	assert_true(syscall_selection__has(&selection, false, SYS_read));
	assert_true(syscall_selection__has(&selection, true, 3));
	assert_true(syscall_selection__has(&selection, false, SYS_connect));
	assert_false(syscall_selection__has(&selection, false, SYS_write));
	assert_false(syscall_selection__has(&selection, false, 9999));
	assert_int_equal(syscall_selection__parse(&selection, "reed"), -EINVAL);
	assert_int_equal(syscall_selection__parse(&selection, "read,"), -EINVAL);
	assert_int_equal(syscall_selection__parse(&selection, "%files"), -EINVAL);
}

static void ring_memory_is_capped_on_large_hosts(void **state)
{
	(void)state;
	assert_int_equal(rings__choose_size(0, 2), 16 * MIB);
	assert_int_equal(rings__choose_size(0, 256), MIB);
	assert_int_equal(rings__choose_size(3 * MIB, 256), 4 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_is_sorted_and_matches_the_c_library),
		cmocka_unit_test(waits_have_kinds),
		cmocka_unit_test(errors_have_names),
		cmocka_unit_test(lists_take_names_and_classes),
		cmocka_unit_test(ring_memory_is_capped_on_large_hosts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
