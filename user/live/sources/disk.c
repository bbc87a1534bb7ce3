#include "live/sources/source.h"
#include "model/source_terms.h"

#define REQUEST(operation)                                                                         \
	{                                                                                          \
		.track = DISK_TRACK, .owner = OWNER_DEVICE, .name = (operation), .overlaps = true, \
		.fields = {                                                                        \
			{ .key = KEY_BYTES },                                                      \
			{ .key = KEY_QUEUE_NS },                                                   \
			{ .key = KEY_SERVICE_NS, .only_at_end = true },                            \
			{ .key = KEY_FAILED, .only_at_end = true }                                 \
		}                                                                                  \
	}

const struct source disk_source = {
	.name = "disk",
	.tracepoint = "block_getrq",
	.feature = "disk requests, for --events disk",
	.advice = "they need a kernel built with CONFIG_BLOCK=y",
	.programs = {
		{ .name = "on_disk_submit", .skips_are_loss = true },
		{ .name = "on_disk_issue", .skips_are_loss = true },
		{ .name = "on_disk_complete", .skips_are_loss = true },
	},
	.tables = { { "queued_bios", 32768 }, { "issued_requests", 16384 } },
	.loss = LOSS_SOURCES,
	.kinds = { REQUEST(DISK_READ), REQUEST(DISK_WRITE), REQUEST("flush"), REQUEST("discard"), REQUEST("other") },
};
