#include "files.h"

#include <bpf/bpf_endian.h>

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define TCP_LISTEN 10
#define IPPROTO_TCP 6
#define SOCK_NOSPACE 0x4
#define UNIX_WRITABLE_SHARE 4

#define MINOR_BITS 20
#define CONSOLE_MAJOR 4
#define OWN_TERMINAL (5U << MINOR_BITS)
#define FIRST_PTY_MAJOR 136
#define LAST_PTY_MAJOR 143

static __always_inline struct sock *sock_of(struct file *file)
{
	struct socket *socket = READ(file, private_data);

	return READ(socket, sk);
}

static __always_inline bool is_unix(__u16 family)
{
	return family == AF_UNIX && bpf_core_type_exists(struct unix_sock);
}

/* An accepted socket is a copy of its listener: it keeps the backlog, or else the address. */
static __always_inline __u32 socket_traits(struct sock *sock)
{
	__u16 family = READ(sock, __sk_common.skc_family);
	struct unix_sock *own = (struct unix_sock *)sock, *peer;

	if (READ(sock, __sk_common.skc_state) == TCP_LISTEN)
		return TRAIT_SERVES;
	if (is_unix(family)) {
		peer = (struct unix_sock *)READ(own, peer);
		if (peer && READ(peer, addr))
			return TRAIT_AWAITS | TRAIT_IS_REMOTE;
		return peer && READ(own, addr) ? TRAIT_SERVES : TRAIT_AWAITS;
	}
	if ((family != AF_INET && family != AF_INET6) || !READ(sock, __sk_common.skc_dport))
		return TRAIT_AWAITS;
	return READ(sock, sk_max_ack_backlog) ? TRAIT_SERVES : TRAIT_AWAITS | TRAIT_IS_REMOTE;
}

static __always_inline bool is_terminal(struct file *file)
{
	struct inode *inode = READ(file, f_inode);
	__u32 device = READ(inode, i_rdev), major = device >> MINOR_BITS;

	return device == OWN_TERMINAL || major == CONSOLE_MAJOR ||
	       (major >= FIRST_PTY_MAJOR && major <= LAST_PTY_MAJOR);
}

__noinline __u32 file_traits(__u64 address)
{
	struct file *file = (struct file *)address;
	__u32 type = file_type(file);
	__u64 name;

	if (type == MODE_SOCKET)
		return socket_traits(sock_of(file));
	if (type == MODE_CHARACTERS)
		return is_terminal(file) ? TRAIT_SERVES : TRAIT_AWAITS;
	if (type == MODE_FIFO)
		return TRAIT_AWAITS;
	name = name_start(file);
	return name == NAME_EVENTFD || name == NAME_EPOLL || name == NAME_INOTIFY ? 0
										  : TRAIT_AWAITS;
}

/* TCP clears the flag when there is room again, but a Unix socket never does. */
static __always_inline bool is_full(struct socket *socket, struct sock *sock)
{
	if (!(READ(socket, flags) & SOCK_NOSPACE))
		return false;
	return READ(sock, __sk_common.skc_family) != AF_UNIX ||
	       READ_AT((__u32 *)((void *)sock + bpf_core_field_offset(sock->sk_wmem_alloc))) >
		       READ(sock, sk_sndbuf) / UNIX_WRITABLE_SHARE;
}

/*
 * Whether the connection's last data went out, not in. The two times are in jiffies. Within one,
 * it spoke last if that data is unacknowledged, or if nothing has come since the acknowledgement.
 */
static __always_inline bool spoke_last(struct tcp_sock *tcp)
{
	__s32 lead = (__s32)(READ(tcp, lsndtime) -
			     READ((struct inet_connection_sock *)tcp, icsk_ack.lrcvtime));

	if (READ(tcp, snd_una) != READ(tcp, snd_nxt))
		return lead >= 0;
	if (!READ(tcp, data_segs_out))
		return false;
	return lead > 0 || (lead == 0 && READ(tcp, snd_wl1) == READ(tcp, rcv_nxt));
}

__noinline int peer_is_awaited(__u64 address, __u32 traits)
{
	struct file *file = (struct file *)address;
	struct socket *socket = READ(file, private_data);
	struct sock *sock;

	if (file_type(file) != MODE_SOCKET || !socket)
		return false;
	sock = READ(socket, sk);
	if (is_full(socket, sock))
		return true;
	return (traits & TRAIT_IS_REMOTE) && READ(sock, sk_protocol) == IPPROTO_TCP &&
	       spoke_last((struct tcp_sock *)sock);
}

/* Both ends go by the listener's address. */
static __always_inline struct unix_address *unix_address_of(struct unix_sock *own)
{
	struct unix_sock *peer = (struct unix_sock *)READ(own, peer);
	struct unix_address *address = peer ? READ(peer, addr) : NULL;

	return address ? address : READ(own, addr);
}

static __always_inline void read_unix_name(struct record_resource *record,
					   struct unix_address *address)
{
	__u64 size = bounded(READ(address, len) - sizeof(__u16), sizeof(struct sockaddr_un) + 1);

	if (!bpf_probe_read_kernel(record->text, size, address->name[0].sun_path))
		record->text_size = size;
}

static __always_inline void read_inet_address(struct sock_common *common,
					      struct socket_facts *facts)
{
	__u16 peer_port = READ(common, skc_dport);
	__u64 *address;

	facts->port = peer_port ? bpf_ntohs(peer_port) : READ(common, skc_num);
	if (facts->family == AF_INET) {
		__u32 peer = READ(common, skc_daddr), own = READ(common, skc_rcv_saddr);

		facts->address[0] = peer_port ? peer : own;
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		__u64 peer = OPAQUE_OFFSET(common->skc_v6_daddr);
		__u64 own = OPAQUE_OFFSET(common->skc_v6_rcv_saddr);

		address = (void *)common + (peer_port ? peer : own);
		facts->address[0] = READ_AT(&address[0]);
		facts->address[1] = READ_AT(&address[1]);
	}
}

/* A socket's name changes as it is bound and connected, so the key has its address. */
__noinline __u64 key_of_socket(__u64 address, __u32 slot)
{
	struct file *file = (struct file *)address;
	struct inode *inode = READ(file, f_inode);
	struct sock *sock = sock_of(file);
	struct socket_facts facts = { .family = READ(sock, __sk_common.skc_family) };
	__u32 is_listening = READ(sock, __sk_common.skc_state) == TCP_LISTEN;
	__u64 number = READ(inode, i_ino), key;
	struct unix_address *name = NULL;
	struct record_resource *record;

	if (is_unix(facts.family))
		name = unix_address_of((struct unix_sock *)sock);
	else if (facts.family == AF_INET || facts.family == AF_INET6)
		read_inet_address((struct sock_common *)sock, &facts);
	key = mix(mix(number, (__u64)name ^ facts.address[0]), facts.address[1]);
	key = hashed_key(mix(key, facts.port << 1 | is_listening), FORM_SOCKET);
	if (likely(is_described(key, slot)) ||
	    !(record = begin_description(key, FORM_SOCKET, 0, slot)))
		return key;
	facts.type = READ(sock, sk_type);
	facts.protocol = READ(sock, sk_protocol);
	record->socket = facts;
	record->inode = number;
	record->head.flags = file_traits(address);
	if (is_unix(facts.family) && name)
		read_unix_name(record, name);
	return key | KEY_IS_NEW;
}

__noinline __u64 key_of_path(__u64 path, __u32 slot, __u32 form, __u32 holder)
{
	__u64 key = hashed_key(mix(hash_path((struct path *)path), holder), form);
	struct record_resource *record;

	if (likely(is_described(key, slot)) || !(record = begin_description(key, form, path, slot)))
		return key;
	record->holder = holder;
	record->head.flags = TRAIT_AWAITS;
	return key | KEY_IS_NEW;
}

__noinline __u64 key_of_file(__u64 file, __u32 slot)
{
	__u32 type = file_type((struct file *)file);
	struct record_resource *record;
	__u64 key;

	if (!file)
		return 0;
	if (has_socket(file, type))
		return key_of_socket(file, slot);
	key = hash_file(file, type);
	if (likely(is_described(key, slot)) ||
	    !(record = begin_description(key, FORM_FILE, path_of(file), slot)))
		return key;
	record->head.flags = file_traits(file);
	return key | KEY_IS_NEW;
}
