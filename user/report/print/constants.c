#include "report/print/constants.h"

static const struct constant *list_of(enum meaning meaning)
{
	if (file_constants[meaning])
		return file_constants[meaning];
	return socket_constants[meaning] ? socket_constants[meaning] : process_constants[meaning];
}

void constants__write(struct line *line, enum meaning meaning, uint64_t value, enum call_abi abi)
{
	enum constant_scope foreign = call_abi__is_arm(abi) ? ON_X86 : ON_ARM;
	const struct constant *list = list_of(meaning);
	bool has_flags = false;
	uint64_t named = 0;

	for (const struct constant *one = list; one && one->name; one++) {
		has_flags |= one->mask != UINT64_MAX;
		if ((value & one->mask) != one->value || (named & one->mask) ||
		    one->scope == foreign)
			continue;
		if (named)
			line__put(line, "|");
		line__put(line, one->name);
		named |= one->mask;
	}
	if (named && !(value & ~named))
		return;
	if (named)
		line__put(line, "|");
	if (has_flags || meaning == AS_IOCTL)
		line__hex(line, value & ~named);
	else
		line__signed(line, (int32_t)value);
}
