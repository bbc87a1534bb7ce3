/*
 * Which bytes of a connection a thread has sent or read, for tcp.bpf.c. Both ends count from the
 * connection's first byte, so a merge can pair them whatever happened to addresses and packets.
 */
#pragma once

#include "sources/tcp_sockets.h"

#define LOOPBACK_NETWORK 127

/* On loopback the wake-up itself names the sender. */
static __always_inline bool stays_on_host(__u64 socket)
{
	struct source_address local = {}, peer = {};

	read_local(socket, &local);
	read_peer(socket, &peer);
	if (peer.words[2] == MAPPED_IPV4 && bpf_ntohl(peer.words[3]) >> 24 == LOOPBACK_NETWORK)
		return true;
	return local.words[0] == peer.words[0] && local.words[1] == peer.words[1] &&
	       local.words[2] == peer.words[2] && local.words[3] == peer.words[3];
}

/* A hash, since sequence numbers are a connection's secret. JSON holds 53 bits exactly. */
static __always_inline __u64 stream_id(__u32 own_first, __u32 other_first)
{
	__u64 hash = ((__u64)own_first << 32 | other_first) * 0x9e3779b97f4a7c15ULL;

	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL >> 16 | 1;
}

static __always_inline void begin_streams(__u64 socket, struct known_socket *known)
{
	struct tcp_sock___tcp *tcp = (struct tcp_sock___tcp *)socket;
	__u64 sent = BPF_CORE_READ(tcp, bytes_sent) - BPF_CORE_READ(tcp, bytes_retrans);
	__u64 received = BPF_CORE_READ(tcp, bytes_received);
	__u32 next_out = BPF_CORE_READ(tcp, snd_nxt), next_in = BPF_CORE_READ(tcp, rcv_nxt);
	__u32 first_out = next_out - (__u32)sent, first_in = next_in - (__u32)received;

	known->outgoing = (struct byte_stream){ stream_id(first_out, first_in), sent, first_out };
	known->incoming =
		(struct byte_stream){ stream_id(first_in, first_out), received, first_in };
	known->reader_blocks = -1U;
}

/* Moves the stream on to `sequence`, and reports the bytes that it passes if `is_wanted`. */
static __always_inline void advance(struct byte_stream *stream, __u32 sequence,
				    enum socket_role kind, bool is_wanted)
{
	__u64 offset = *(volatile __u64 *)&stream->offset;
	__s32 bytes = (__s32)(sequence - stream->first - (__u32)offset);
	struct record_source record = {
		.head = SOURCE_HEAD(tcp, kind, EDGE_INSTANT, current_tid()),
		.values = { (__s64)stream->id, (__s64)offset, bytes },
	};

	if (bytes <= 0)
		return;
	/* One store, so that two CPUs that race here still leave a true offset. */
	stream->offset = offset + bytes;
	if (is_wanted)
		source_send(&record, WITH_VALUES(3), RECORD_LOSS_SOURCES);
}

/* Only the first read after a block can be of what woke the thread. */
static __always_inline void report_read(__u64 socket, struct known_socket *known)
{
	__u32 blocks = BPF_CORE_READ((struct task_struct___tcp *)bpf_get_current_task(), nvcsw);
	bool has_blocked = blocks != known->reader_blocks;

	known->reader_blocks = blocks;
	advance(&known->incoming, BPF_CORE_READ((struct tcp_sock___tcp *)socket, copied_seq),
		RECEIVED, has_blocked);
}

/* Bytes that an interrupt sends are passed over: a later report would follow their arrival. */
__noinline int report_writes(__u64 socket, int is_by_thread)
{
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &socket);

	if (known && known->outgoing.id)
		advance(&known->outgoing, BPF_CORE_READ((struct tcp_sock___tcp *)socket, write_seq),
			SENT, is_by_thread && current_is_target());
	return 0;
}
