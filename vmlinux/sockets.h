/* The part of vmlinux.h for sockets. */
#pragma once

struct in6_addr {
	__u64 halves[2];
} __attribute__((packed));

struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct refcount_struct {
	int refs;
};

struct sock {
	struct sock_common __sk_common;
	__u16 sk_type, sk_protocol;
	__u32 sk_max_ack_backlog;
	__u32 sk_sndbuf;
	struct refcount_struct sk_wmem_alloc;
};

struct inet_connection_sock {
	struct {
		__u32 lrcvtime;
	} icsk_ack;
};

struct tcp_sock {
	__u32 lsndtime, data_segs_out;
	__u32 rcv_nxt, snd_nxt, snd_una, snd_wl1;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[1];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct socket_wq {
	struct wait_queue_head wait;
};

struct socket {
	unsigned long flags;
	struct sock *sk;
	struct socket_wq wq;
};
