/* The network's types, for bpf/sources/tcp.bpf.c. vmlinux.h explains the suffixes. */
#pragma once

#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr___tcp {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};

typedef struct {
	void *net;
} possible_net_t___tcp;

/* Every kind of socket begins with it. */
struct sock_common___tcp {
	__be32 skc_daddr;
	__be32 skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	possible_net_t___tcp skc_net;
	struct in6_addr___tcp skc_v6_daddr;
	struct in6_addr___tcp skc_v6_rcv_saddr;
};

typedef struct {
	int owned;
} socket_lock_t___tcp;

struct sock___tcp {
	socket_lock_t___tcp sk_lock;
	__u16 sk_type;
	__u16 sk_protocol;
	int sk_err;
};

struct tcp_sock___tcp {
	__u32 rcv_nxt;
	__u32 copied_seq;
	__u32 snd_nxt;
	__u32 write_seq;
	__u64 bytes_received;
	__u64 bytes_sent;
	__u64 bytes_retrans;
};

struct task_struct___tcp {
	unsigned long nvcsw;
};

struct socket___tcp {
	struct sock___tcp *sk;
};

struct inode___tcp {
	unsigned short i_mode;
};

struct file___tcp {
	struct inode___tcp *f_inode;
	void *private_data;
};

struct sk_buff___tcp {
	struct sock___tcp *sk;
	char cb[48];
};

struct tcp_skb_cb___tcp {
	__u16 tcp_gso_segs;
};

#pragma clang attribute pop

/* Newer kernels also report an attempt that failed, with its error. */
typedef void (*btf_trace_tcp_retransmit_skb___failing)(void *, const struct sock___tcp *,
						       const struct sk_buff___tcp *, int);
