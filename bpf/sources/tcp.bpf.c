/*
 * TCP connections, retransmits and messages. Most of a connection's life passes in interrupts, so a
 * socket is tied to a target when that connects, listens or reads, or is found holding it at the
 * start.
 */
#include "sources/tcp_messages.h"
#include "targets.h"

#define BPF_NOEXIST 1
#define EEXIST 17
#define S_IFMT 0170000
#define S_IFSOCK 0140000

struct bpf_iter__task_file___tcp {
	struct task_struct *task;
	struct file___tcp *file;
} __attribute__((preserve_access_index));

/* The fields of user/live/sources/tcp.c. */
enum {
	INBOUND,
	ERROR,
	FAILED,
	READER_TID,
	SEGMENTS = ERROR,
};

#define RECORD_OF(kind, edge, socket)                                                 \
	{                                                                             \
		.source = { .head = SOURCE_HEAD(tcp, kind, edge, 0), .text = "TCP" }, \
		.key = (socket)                                                       \
	}

/* Nothing says which side opened a connection that was found without a listener. */
static __always_inline __s64 direction_of(const struct known_socket *known)
{
	if (!known || (known->role == FOUND && !known->is_inbound))
		return SOURCE_UNKNOWN;
	return known->is_inbound;
}

static __always_inline int send_with_addresses(struct record_source_detail *record,
					       const struct known_socket *known)
{
	record->source.values[INBOUND] = direction_of(known);
	if (known)
		record->actor = known->actor;
	if (settings.record_text) {
		read_local(record->key, &record->local);
		read_peer(record->key, &record->peer);
	}
	return source_send(&record->source, WITH_ADDRESSES, RECORD_LOSS_SOURCES);
}

__noinline int begin_socket(__u64 socket)
{
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &socket);
	struct record_source_detail record = RECORD_OF(known ? known->role : 0, EDGE_BEGIN, socket);

	return known ? send_with_addresses(&record, known) : 0;
}

__noinline int follow_messages(__u64 socket)
{
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &socket);

	if (known && known->role != CONNECTING && !stays_on_host(socket))
		begin_streams(socket, known);
	return 0;
}

static __always_inline void send_end(__u64 socket, const struct known_socket *known,
				     bool has_failed)
{
	struct record_source_detail record = RECORD_OF(known->role, EDGE_END, socket);
	int error = BPF_CORE_READ((struct sock___tcp *)socket, sk_err);

	record.source.values[ERROR] = error;
	record.source.values[FAILED] = known->role == CONNECTING ? has_failed : SOURCE_UNKNOWN;
	record.source.values[READER_TID] = known->reader_tid ? known->reader_tid : SOURCE_UNKNOWN;
	source_send(&record.source, WITH_ACTOR, RECORD_LOSS_SOURCES);
}

/* Returns whether the socket is new, and is a connection. */
__noinline int remember_socket(__u64 socket, __u32 role, __u64 task)
{
	struct listener *listener = role == ACCEPTED || role == FOUND ? listener_of(socket) : NULL;
	struct known_socket known;
	long error;

	__builtin_memset(&known, 0, sizeof(known));
	known.role = role;
	known.is_inbound = role == LISTENING;
	if (listener) {
		known.is_inbound = true;
		known.actor = listener->actor;
	}
	if (task)
		read_actor((struct task_struct *)task, &known.actor);
	else if (!listener)
		return 0;
	if (role == LISTENING)
		read_listener_key(socket, &known.listens_on);
	error = bpf_map_update_elem(&tcp_sockets, &socket, &known, BPF_NOEXIST);
	if (error && error != -EEXIST)
		source_count_loss();
	else if (!error && role == LISTENING)
		add_listener(&known);
	return !error && role != LISTENING;
}

/*
 * `task` is the thread behind it, or 0 for the one that made its listener. The steps are functions
 * of their own, since the stack has no room for both at once.
 */
static __always_inline void adopt_socket(__u64 socket, enum socket_role role, __u64 task)
{
	if (remember_socket(socket, role, task)) {
		follow_messages(socket);
		begin_socket(socket);
	}
}

__noinline int forget_socket(__u64 socket, int is_closing)
{
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &socket);

	if (!known)
		return 0;
	if (known->role == LISTENING)
		remove_listener(&known->listens_on);
	else if (is_closing)
		send_end(socket, known, known->role == CONNECTING);
	bpf_map_delete_elem(&tcp_sockets, &socket);
	return 0;
}

/* Returns whether it was a target's. */
__noinline int finish_connecting(__u64 socket)
{
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &socket);

	if (!known || known->role != CONNECTING)
		return 0;
	send_end(socket, known, false);
	known->role = OPENED;
	return true;
}

SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_tcp_state, void *changed, int old, int new)
{
	__u64 socket = address_of(changed);

	if (!recording || !is_tcp(socket))
		return 0;
	/* A socket that begins its life may lie where one lay whose close was skipped. */
	if (new == TCP_CLOSE || old == TCP_CLOSE || (old == TCP_LISTEN && new == TCP_SYN_RECV))
		forget_socket(socket, new == TCP_CLOSE);
	if (old == TCP_CLOSE && (new == TCP_SYN_SENT || new == TCP_LISTEN)) {
		if (current_is_target())
			adopt_socket(socket, new == TCP_LISTEN ? LISTENING : CONNECTING,
				     bpf_get_current_task());
	} else if (new == TCP_ESTABLISHED) {
		if (finish_connecting(socket)) {
			follow_messages(socket);
			begin_socket(socket);
		} else if (old == TCP_SYN_RECV) {
			adopt_socket(socket, ACCEPTED, 0);
		}
	}
	return 0;
}

/* It runs in the reader after each read. It also finds a socket that a target was handed. */
SEC("tp_btf/tcp_rcv_space_adjust")
int BPF_PROG(on_tcp_read, void *read)
{
	struct known_socket *known;
	__u64 socket;

	if (!current_is_target())
		return 0;
	socket = address_of(read);
	known = bpf_map_lookup_elem(&tcp_sockets, &socket);
	if (!known && state_of(socket) != TCP_CLOSE) {
		adopt_socket(socket, FOUND, bpf_get_current_task());
		known = bpf_map_lookup_elem(&tcp_sockets, &socket);
	}
	if (known && !known->reader_tid)
		known->reader_tid = visible_tid(bpf_get_current_task());
	if (known && known->incoming.id)
		report_read(socket, known);
	return 0;
}

/* A socket is locked by the thread that sends, and not by an interrupt that sends for it. */
SEC("tp_btf/net_dev_queue")
int BPF_PROG(on_tcp_transmit, void *sent)
{
	struct sock___tcp *socket = BPF_CORE_READ((struct sk_buff___tcp *)address_of(sent), sk);

	if (socket)
		report_writes((__u64)socket, BPF_CORE_READ(socket, sk_lock.owned) != 0);
	return 0;
}

/* For what a send has left in the queue, as Nagle's algorithm does. */
SEC("tp_btf/sock_send_length")
int BPF_PROG(on_tcp_write, void *written)
{
	report_writes(address_of(written), true);
	return 0;
}

/* `owner` is the socket itself, or the listener of one that is half open. */
__noinline int report_retransmit(__u64 socket, __u64 owner, __u32 segments)
{
	struct record_source_detail record = RECORD_OF(RETRANSMIT, EDGE_INSTANT, socket);
	struct known_socket *known = bpf_map_lookup_elem(&tcp_sockets, &owner);

	record.source.values[SEGMENTS] = segments;
	return known || settings.target == TARGET_NODE ? send_with_addresses(&record, known) : 0;
}

SEC("tp_btf/tcp_retransmit_skb")
int BPF_PROG(on_tcp_retransmit, void *sender, void *sent)
{
	struct sk_buff___tcp *packet = (struct sk_buff___tcp *)address_of(sent);
	struct tcp_skb_cb___tcp *control = (void *)packet + bpf_core_field_offset(packet->cb);
	__u64 socket = address_of(sender);

	if (bpf_core_type_exists(btf_trace_tcp_retransmit_skb___failing) && (int)TRACEPOINT_ARG(2))
		return 0;
	report_retransmit(socket, socket, BPF_CORE_READ(control, tcp_gso_segs));
	return 0;
}

SEC("tp_btf/tcp_retransmit_synack")
int BPF_PROG(on_tcp_retransmit_synack, void *listener, void *request)
{
	report_retransmit(address_of(request), address_of(listener), 1);
	return 0;
}

static __always_inline int find_socket(struct bpf_iter__task_file___tcp *context, bool listeners)
{
	struct file___tcp *file = (struct file___tcp *)address_of(context->file);
	__u64 task = address_of(context->task), socket;
	struct socket___tcp *holder;
	__u8 state;

	if (!task || (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK)
		return 0;
	holder = BPF_CORE_READ(file, private_data);
	socket = (__u64)BPF_CORE_READ(holder, sk);
	state = state_of(socket);
	if (!is_tcp(socket) || state == TCP_CLOSE || (state == TCP_LISTEN) != listeners ||
	    !(classify_task(task) & (TAG_TRACED | TAG_ARMED)))
		return 0;
	if (listeners)
		adopt_socket(socket, LISTENING, task);
	else
		adopt_socket(socket, state == TCP_SYN_SENT ? CONNECTING : FOUND, task);
	/* It may have closed on another CPU just before it was adopted. */
	if (state_of(socket) == TCP_CLOSE)
		forget_socket(socket, true);
	return 0;
}

/* These come first, since they tell which of the connections are inbound. */
SEC("iter/task_file")
int list_tcp_listeners(struct bpf_iter__task_file___tcp *context)
{
	return find_socket(context, true);
}

SEC("iter/task_file")
int list_tcp_connections(struct bpf_iter__task_file___tcp *context)
{
	return find_socket(context, false);
}
