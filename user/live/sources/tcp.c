#include "live/sources/source.h"
#include "model/source_terms.h"

#define CONNECTION(role)                                                           \
	{                                                                          \
		.track = CONNECTION_TRACK, .owner = OWNER_DEVICE, .name = (role),  \
		.overlaps = true, .fields = {                                      \
			{ .key = KEY_INBOUND },                                    \
			{ .key = "errno", .only_at_end = true, .is_errno = true }, \
			{ .key = KEY_FAILED, .only_at_end = true },                \
			{ .key = "reader_tid", .only_at_end = true }               \
		}                                                                  \
	}

#define MESSAGE(direction)                                                                      \
	{                                                                                       \
		.track = MESSAGE_TRACK, .owner = OWNER_THREAD, .name = (direction), .fields = { \
			{ .key = KEY_STREAM },                                                  \
			{ .key = KEY_OFFSET },                                                  \
			{ .key = KEY_BYTES }                                                    \
		}                                                                               \
	}

const struct source tcp_source = {
	.name = "tcp",
	.tracepoint = "tcp_retransmit_skb",
	.feature = "TCP connections, for --events tcp",
	.advice = "they need a kernel built with CONFIG_INET=y",
	.programs = {
		{ .name = "on_tcp_state", .skips_are_loss = true },
		{ .name = "on_tcp_read" },
		{ .name = "on_tcp_transmit" },
		{ .name = "on_tcp_write", .optional_tracepoint = "sock_send_length" },
		{ .name = "on_tcp_retransmit", .skips_are_loss = true },
		{ .name = "on_tcp_retransmit_synack", .skips_are_loss = true },
		{ .name = "list_tcp_listeners", .is_iterator = true },
		{ .name = "list_tcp_connections", .is_iterator = true },
	},
	.tables = { { "tcp_sockets", 65535 }, { "tcp_listeners", 4096 } },
	.loss = LOSS_SOURCES,
	.kinds = {
		CONNECTION(TCP_CONNECTING),
		CONNECTION(TCP_OPENED),
		CONNECTION(TCP_ACCEPTED),
		CONNECTION(TCP_FOUND),
		{ .track = RETRANSMIT_TRACK,
		  .owner = OWNER_DEVICE,
		  .name = "retransmit",
		  .fields = { { .key = KEY_INBOUND }, { .key = KEY_SEGMENTS } } },
		MESSAGE(TCP_SENT),
		MESSAGE(TCP_RECEIVED),
	},
};
