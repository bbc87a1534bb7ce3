/* Reads sockets, and remembers those of the targets, for tcp.bpf.c. */
#pragma once

#include "source.h"
#include "tcp.h"

#include <bpf/bpf_endian.h>

#define AF_INET 2
#define AF_INET6 10
#define SOCK_STREAM 1
#define IPPROTO_TCP 6
#define MAPPED_IPV4 bpf_htonl(0xffff)

enum tcp_state {
	TCP_ESTABLISHED = 1,
	TCP_SYN_SENT = 2,
	TCP_SYN_RECV = 3,
	TCP_CLOSE = 7,
	TCP_LISTEN = 10,
};

/* The kinds of user/live/sources/tcp.c, and then one that has no slice. */
enum socket_role {
	CONNECTING,
	OPENED,
	ACCEPTED,
	FOUND,
	RETRANSMIT,
	SENT,
	RECEIVED,
	LISTENING,
};

/* A connection has no pointer to its listener, so that is found by what the two share. */
struct listener_key {
	__u64 network;
	struct source_address address; /* with no words for a wildcard */
	__u32 family;
};

/* One direction of a connection, and how far it has been followed. */
struct byte_stream {
	__u64 id; /* the same at both ends; 0 if it is not followed */
	__u64 offset;
	__u32 first; /* the sequence number at offset 0 */
};

struct known_socket {
	__u32 role;
	__u32 reader_tid; /* of the first to read it, or 0 */
	__u32 is_inbound;
	__u32 reader_blocks; /* how often its last reader had blocked by then */
	struct byte_stream outgoing, incoming;
	struct source_actor actor;
	struct listener_key listens_on; /* kept, since a socket may lose its port as it closes */
};

struct listener {
	__u64 count; /* of sockets, which SO_REUSEPORT lets share an address */
	struct source_actor actor;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct known_socket);
} tcp_sockets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct listener_key);
	__type(value, struct listener);
} tcp_listeners SEC(".maps");

static __always_inline bool is_tcp(__u64 address)
{
	struct sock___tcp *socket = (struct sock___tcp *)address;
	__u16 family = BPF_CORE_READ((struct sock_common___tcp *)address, skc_family);

	return (family == AF_INET || family == AF_INET6) &&
	       BPF_CORE_READ(socket, sk_type) == SOCK_STREAM &&
	       BPF_CORE_READ(socket, sk_protocol) == IPPROTO_TCP;
}

static __always_inline __u8 state_of(__u64 socket)
{
	return BPF_CORE_READ((struct sock_common___tcp *)socket, skc_state);
}

static __always_inline bool is_ipv6(struct sock_common___tcp *common)
{
	return bpf_core_field_exists(common->skc_v6_daddr) &&
	       BPF_CORE_READ(common, skc_family) == AF_INET6;
}

/* These two fill an address that is zeroed. */
static __always_inline void read_local(__u64 socket, struct source_address *address)
{
	struct sock_common___tcp *common = (struct sock_common___tcp *)socket;

	address->port = BPF_CORE_READ(common, skc_num);
	if (is_ipv6(common)) {
		BPF_CORE_READ_INTO(&address->words, common, skc_v6_rcv_saddr);
	} else {
		address->words[3] = BPF_CORE_READ(common, skc_rcv_saddr);
		address->words[2] = address->words[3] ? MAPPED_IPV4 : 0;
	}
}

static __always_inline void read_peer(__u64 socket, struct source_address *address)
{
	struct sock_common___tcp *common = (struct sock_common___tcp *)socket;

	address->port = bpf_ntohs(BPF_CORE_READ(common, skc_dport));
	if (is_ipv6(common)) {
		BPF_CORE_READ_INTO(&address->words, common, skc_v6_daddr);
	} else {
		address->words[3] = BPF_CORE_READ(common, skc_daddr);
		address->words[2] = MAPPED_IPV4;
	}
}

static __always_inline void read_listener_key(__u64 socket, struct listener_key *key)
{
	struct sock_common___tcp *common = (struct sock_common___tcp *)socket;

	__builtin_memset(key, 0, sizeof(*key));
	if (bpf_core_field_exists(common->skc_net.net))
		key->network = (__u64)BPF_CORE_READ(common, skc_net.net);
	key->family = BPF_CORE_READ(common, skc_family);
	read_local(socket, &key->address);
}

/* The targets' listener on a socket's own address or on the wildcard, or NULL. */
static __always_inline struct listener *listener_of(__u64 socket)
{
	struct listener_key key;
	struct listener *listener;

	read_listener_key(socket, &key);
	listener = bpf_map_lookup_elem(&tcp_listeners, &key);
	if (listener)
		return listener;
	__builtin_memset(key.address.words, 0, sizeof(key.address.words));
	return bpf_map_lookup_elem(&tcp_listeners, &key);
}

static __always_inline void add_listener(const struct known_socket *known)
{
	struct listener *listener = bpf_map_lookup_elem(&tcp_listeners, &known->listens_on);
	struct listener first = { .count = 1, .actor = known->actor };

	if (listener)
		__sync_fetch_and_add(&listener->count, 1);
	else if (bpf_map_update_elem(&tcp_listeners, &known->listens_on, &first, BPF_ANY))
		source_count_loss();
}

static __always_inline void remove_listener(const struct listener_key *key)
{
	struct listener *listener = bpf_map_lookup_elem(&tcp_listeners, key);

	if (!listener)
		return;
	__sync_fetch_and_add(&listener->count, -1);
	if (!listener->count)
		bpf_map_delete_elem(&tcp_listeners, key);
}
