/* The part of vmlinux.h for files, their locks, and what polls them. */
#pragma once

struct list_head {
	struct list_head *next, *prev;
};

struct wait_queue_head {
	struct list_head head;
};

struct super_block {
	unsigned long s_magic;
};

struct file_lock_context {
	struct list_head flc_flock, flc_posix;
};

/* From 6.9 a lock begins with this. */
struct file_lock_core {
	struct list_head flc_list, flc_blocked_requests, flc_blocked_member;
	int flc_pid;
};

struct file_lock___old {
	struct list_head fl_list, fl_blocked_requests, fl_blocked_member;
	int fl_pid;
};

struct pipe_inode_info {
	struct wait_queue_head rd_wait, wr_wait;
	unsigned int readers, writers;
};

struct eventfd_ctx {
	struct wait_queue_head wqh;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	__u32 i_rdev, i_generation;
	struct super_block *i_sb;
	struct file_lock_context *i_flctx;
};

struct qstr {
	__u64 hash_len;
	unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct nameidata {
	struct path path;
};

typedef struct {
	__s64 counter;
} atomic64_t;

typedef struct {
	atomic64_t refcnt;
} file_ref_t;

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
	file_ref_t f_ref;
};

struct file___old {
	atomic64_t f_count;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct rb_node {
	struct rb_node *rb_right, *rb_left;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct rb_root_cached {
	struct rb_root rb_root;
};

struct epoll_filefd {
	struct file *file;
};

struct epoll_event {
	__u32 events;
};

struct epitem {
	struct rb_node rbn;
	struct list_head rdllink;
	struct epoll_filefd ffd;
	struct epoll_event event;
};

struct eventpoll {
	struct list_head rdllist;
	struct rb_root_cached rbr;
};
