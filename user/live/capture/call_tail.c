#include "live/capture/call_tail.h"

#include <string.h>

#include "live/capture/peek.h"

/* Each read is an errand, and thousands of threads may sleep, so their timeouts are left alone. */
static size_t read_extra(uint32_t tid, const struct call_details *details, struct detail_rule rule,
			 char *bytes)
{
	uint64_t address = rule.extra_arg ? details->values[rule.extra_arg - 1] : 0;
	uint32_t size;

	if (address && rule.extra == EXTRA_PATH)
		return peek__path(tid, address, bytes);
	if (!address || rule.extra != EXTRA_ADDRESS)
		return 0;
	size = (uint32_t)details->values[rule.extra_arg];
	return size <= MAX_ADDRESS_SIZE && peek__bytes(tid, address, bytes, size) == size ? size
											  : 0;
}

size_t call_tail__read(uint32_t tid, const struct call_details *details, struct detail_rule rule,
		       uint64_t path_address, char tail[MAX_CALL_TAIL])
{
	struct call_details whole = *details;
	char *texts = tail + sizeof(whole);

	whole.path_size = path_address ? (uint16_t)peek__path(tid, path_address, texts) : 0;
	whole.extra_size = (uint16_t)read_extra(tid, details, rule, texts + whole.path_size);
	memcpy(tail, &whole, sizeof(whole));
	return sizeof(whole) + whole.path_size + whole.extra_size;
}
