#include "live/syscalls/table.h"

#include <string.h>

#include "base/util.h"
#include "records.h"

#define MAX_ERRNO 4095
#define FIRST_RESTART_ERRNO 512

#if defined(__x86_64__)
const char syscalls__compat_abi[] = "i386";
static const enum call_abi own_abis[ABI_COUNT] = { CALL_ABI_X86_64, CALL_ABI_I386 };
#define NUMBERS(x86_64, i386, arm64, arm) \
	{                                 \
		x86_64, i386              \
	}
#elif defined(__aarch64__)
const char syscalls__compat_abi[] = "arm";
static const enum call_abi own_abis[ABI_COUNT] = { CALL_ABI_ARM64, CALL_ABI_ARM };
#define NUMBERS(x86_64, i386, arm64, arm) \
	{                                 \
		arm64, arm                \
	}
#endif

enum syscall_index {
#define SYSCALL(call, ...) INDEX_##call,
#include "live/syscalls/numbers.def"
#undef SYSCALL
	SYSCALL_COUNT
};

_Static_assert(SYSCALL_COUNT <= MAX_SYSCALL_NAMES, "a selection has a place for each name");

static struct syscall_info calls[SYSCALL_COUNT] = {
#define SYSCALL(call, x86_64, i386, arm64, arm)         \
	{ .name = #call,                                \
	  .numbers = NUMBERS(x86_64, i386, arm64, arm), \
	  .x86_64_number = (x86_64),                    \
	  .arm64_number = (arm64) },
#include "live/syscalls/numbers.def"
#undef SYSCALL
};

static const struct {
	enum syscall_index index;
	uint8_t classes, wait, fd_arg, size_arg, path_arg;
	bool polls;
} traits[] = {
#define TRAITS(call, classes, wait, fd, size, path) \
	{ INDEX_##call, classes, WAIT_##wait, fd, size, path, false },
#define POLLS(call, count) { INDEX_##call, CLASS_DESC, WAIT_INPUT, 0, count, 0, true },
#include "live/syscalls/traits.def"
};

static const struct syscall_info *by_number[ABI_COUNT][SYSCALL_NR_LIMIT];

static void add_to_abi(struct syscall_info *call, enum syscall_abi abi)
{
	struct keyed_args keyed = { call->fd_arg, call->polls ? 0 : call->size_arg,
				    call->path_arg };

	by_number[abi][call->numbers[abi]] = call;
	call->forms[abi] =
		call_form__make(signature__of(call->name, own_abis[abi]), keyed, abi == ABI_COMPAT);
}

__attribute__((constructor)) static void join_tables(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++) {
		struct syscall_info *call = &calls[traits[i].index];

		call->classes = traits[i].classes;
		if (traits[i].fd_arg)
			call->classes |= CLASS_DESC;
		if (traits[i].path_arg)
			call->classes |= CLASS_FILE;
		call->wait = traits[i].wait;
		call->fd_arg = traits[i].fd_arg;
		call->size_arg = traits[i].size_arg;
		call->path_arg = traits[i].path_arg;
		call->polls = traits[i].polls;
	}
	for (size_t i = 0; i < SYSCALL_COUNT; i++)
		for (int abi = 0; abi < ABI_COUNT; abi++)
			if (calls[i].numbers[abi] >= 0)
				add_to_abi(&calls[i], abi);
}

const struct syscall_info *syscalls__all(size_t *count)
{
	*count = SYSCALL_COUNT;
	return calls;
}

static int compare_name(const void *name, const void *call)
{
	return strcmp(name, ((const struct syscall_info *)call)->name);
}

const struct syscall_info *syscalls__by_name(const char *name)
{
	return bsearch(name, calls, SYSCALL_COUNT, sizeof(calls[0]), compare_name);
}

const struct syscall_info *syscalls__by_number(bool compat, int32_t nr)
{
	return nr >= 0 && nr < SYSCALL_NR_LIMIT ? by_number[compat][nr] : NULL;
}

enum wait_kind syscalls__wait_kind(const struct syscall_info *call, bool io_wait,
				   bool polls_nothing)
{
	enum wait_kind wait = call ? call->wait : WAIT_OTHER;

	/* Waiting for the disk is output in a call that writes. Otherwise it is input. */
	if (io_wait)
		return wait == WAIT_OUTPUT ? WAIT_OUTPUT : WAIT_INPUT;
	return polls_nothing ? WAIT_SLEEP : wait;
}

const char *syscalls__errno_name(int64_t result)
{
	/* Programs never see these, but a tracer does when a signal interrupts a call. */
	static const char *const restarts[] = {
		"ERESTARTSYS", "ERESTARTNOINTR",	"ERESTARTNOHAND",
		"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	};

	if (result >= 0 || result < -MAX_ERRNO)
		return NULL;
	if ((size_t)(-result - FIRST_RESTART_ERRNO) < ARRAY_SIZE(restarts))
		return restarts[-result - FIRST_RESTART_ERRNO];
	return strerrorname_np((int)-result);
}
