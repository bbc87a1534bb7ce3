#include "formats/perfetto/schema.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "formats/perfetto/varint.h"

const uint8_t sync_marker[16] = { 0x82, 0x47, 0x7a, 0x76, 0xb2, 0x8d, 0x42, 0xba,
				  0x81, 0xdc, 0x33, 0x32, 0x6d, 0x57, 0xa0, 0x79 };

/* An unknown state is written as idle, which the viewer leaves blank. */
const int64_t kernel_states[] = {
	[STATE_RUNNABLE] = 0,	       [STATE_PREEMPTED] = 0x100, [STATE_SLEEPING] = 0x1,
	[STATE_UNINTERRUPTIBLE] = 0x2, [STATE_STOPPED] = 0x4,	  [STATE_TRACED] = 0x8,
	[STATE_DEAD] = 0x10,	       [STATE_ZOMBIE] = 0x20,	  [STATE_PARKED] = 0x40,
	[STATE_IDLE] = 0x80,	       [STATE_UNKNOWN] = 0x80,
};

uint8_t *schema__start_packet(struct buffer *out, size_t size)
{
	uint8_t *next = buffer__extend(out, 1 + varint__size(size) + size);

	if (!next)
		return NULL;
	*next = PACKET_TAG;
	return varint__put(next + 1, size);
}

int schema__append_packet(struct buffer *out, const Pf__Packet *packet)
{
	uint8_t *body = schema__start_packet(out, pf__packet__get_packed_size(packet));

	if (!body)
		return log__out_of_memory();
	pf__packet__pack(packet, body);
	return 0;
}

int schema__append_for_host(struct buffer *out, const struct buffer *packets, uint16_t host)
{
	Pf__Packet stamp = PF__PACKET__INIT;
	uint8_t field[2 * MAX_VARINT_SIZE];
	size_t field_size;
	uint64_t size;

	PB_SET(stamp, machine_id, host);
	field_size = pf__packet__pack(&stamp, field);
	for (const uint8_t *at = packets->data; at != packets->data + packets->size; at += size) {
		uint8_t *body;

		at = varint__get(at + 1, packets->data + packets->size, &size);
		body = at ? schema__start_packet(out, size + field_size) : NULL;
		if (!body)
			return log__out_of_memory();
		memcpy(mempcpy(body, at, size), field, field_size);
	}
	return 0;
}

Pf__Packet schema__plain_packet(uint64_t ts)
{
	Pf__Packet packet = PF__PACKET__INIT;

	PB_SET(packet, timestamp, ts);
	PB_SET(packet, sequence_id, SEQUENCE_PLAIN);
	return packet;
}

struct blocking schema__blocking(int64_t kernel_state, uint32_t detail)
{
	uint32_t wait = detail & DETAIL_WAIT_MASK;
	struct blocking blocking = {
		.state = STATE_UNKNOWN,
		.wait = wait < WAIT_KINDS ? (uint8_t)wait : WAIT_OTHER,
		.io_wait = detail & DETAIL_IO_WAIT,
	};

	for (uint8_t state = 0; state < STATE_UNKNOWN && !(detail & DETAIL_UNKNOWN_STATE); state++)
		if (kernel_states[state] == kernel_state)
			blocking.state = state;
	return blocking;
}

enum vacancy schema__vacancy(uint32_t detail)
{
	uint32_t vacancy = detail >> DETAIL_VACANCY_SHIFT & DETAIL_VACANCY_MASK;

	return vacancy <= VACANT_LOST ? vacancy : VACANT_UNTRACED;
}
