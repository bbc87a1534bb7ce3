#include "model/signature.h"

#include <string.h>

#include "base/util.h"

#define RAW_IF(has_it) ((has_it) ? AS_RAW : AS_NOTHING)

static const struct named_signature {
	const char *name;
	struct signature signature;
} signatures[] = {
#define CALL(call, result, ...) { #call, { result, { __VA_ARGS__ } } },
#define RAW(call, count)                                                                   \
	CALL(call, AS_LONG, RAW_IF((count) > 0), RAW_IF((count) > 1), RAW_IF((count) > 2), \
	     RAW_IF((count) > 3), RAW_IF((count) > 4))
#include "model/signatures.def"
};

static int compare_name(const void *name, const void *entry)
{
	return strcmp(name, ((const struct named_signature *)entry)->name);
}

/* A 64-bit argument takes two registers, and on Arm the first of them is an even one. */
static struct signature split_offsets(const struct signature *whole, enum call_abi abi)
{
	struct signature split = { .result = whole->result };
	enum meaning args[3 * MAX_CALL_ARGS];
	size_t count = 0;

	for (size_t i = 0; i < MAX_CALL_ARGS; i++) {
		if (whole->args[i] != AS_OFFSET) {
			args[count++] = whole->args[i];
			continue;
		}
		if (abi == CALL_ABI_ARM && count % 2)
			args[count++] = AS_UNSHOWN;
		args[count++] = AS_LOW;
		args[count++] = AS_HIGH;
	}
	memcpy(split.args, args, sizeof(split.args));
	return split;
}

struct signature signature__of(const char *name, enum call_abi abi)
{
	const struct named_signature *found = bsearch(name, signatures, ARRAY_SIZE(signatures),
						      sizeof(signatures[0]), compare_name);

	if (!found)
		return (struct signature){ AS_LONG,
					   { AS_RAW, AS_RAW, AS_RAW, AS_RAW, AS_RAW, AS_RAW } };
	if (!call_abi__is_32_bit(abi))
		return found->signature;
	/* These two old calls take all their arguments in one structure. */
	if (strcmp(name, "mmap") == 0 || strcmp(name, "select") == 0)
		return (struct signature){ found->signature.result, { AS_POINTER } };
	return split_offsets(&found->signature, abi);
}
