/*
 * The kernel types that bpf/ reads, and only their fields that it reads. libbpf relocates each
 * access against the running kernel's BTF, so order and offsets here mean nothing. A type with
 * a ___suffix is another kernel's shape of the same type.
 */
#pragma once

#include "bpf_abi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
#include "x86.h"
#elif defined(__TARGET_ARCH_arm64)
#include "arm64.h"
#else
#error "weft supports x86-64 and arm64"
#endif

#include "files.h"
#include "sockets.h"

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct timens_offsets {
	struct timespec64 boottime;
};

struct time_namespace {
	struct timens_offsets offsets;
};

struct nsproxy {
	struct time_namespace *time_ns;
};

typedef struct {
	unsigned int val;
} kuid_t;

struct cred {
	kuid_t uid;
};

struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct mm_struct {
	struct uprobes_state uprobes_state;
	struct file *exe_file;
	unsigned long start_code;
	unsigned long start_stack;
	unsigned long arg_start;
	unsigned long arg_end;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
};

struct vm_fault {
	struct vm_area_struct *vma;
	unsigned long pgoff, address;
};

struct kernfs_node {
	__u64 id;
	char *name;
	struct kernfs_node *__parent;
};

/* Before 6.15 ("kernfs: Use RCU to access kernfs_node::parent"). */
struct kernfs_node___old {
	struct kernfs_node *parent;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

struct signal_struct {
	atomic_t live;
	int nr_threads;
	struct list_head thread_head;
};

struct trace_uprobe {
	struct inode *inode;
	unsigned long offset;
};

struct uprobe_dispatch_data {
	struct trace_uprobe *tu;
};

struct return_instance {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned long vaddr;
	unsigned int depth;
	struct return_instance *return_instances;
};

struct seccomp {
	int mode;
};

struct pollfd;

struct restart_block {
	struct {
		__u32 flags;
	} futex;
	struct {
		struct pollfd *ufds;
		int nfds;
	} poll;
};

struct rq {
	__u64 clock_task;
};

struct hrtimer;

struct hrtimer_clock_base {
	struct hrtimer *running;
};

struct hrtimer_cpu_base {
	struct hrtimer_clock_base clock_base[1];
};

struct task_group {
	struct cgroup_subsys_state css;
};

struct cfs_rq {
	struct rq *rq;
	struct task_group *tg;
	int runtime_enabled;
	__s64 runtime_remaining;
	int throttle_count;
};

struct sched_entity {
	__u64 exec_start;
	struct sched_entity *parent;
	struct cfs_rq *cfs_rq;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	void *stack;
	unsigned int flags;
	int on_cpu;
	int prio;
	struct sched_entity se;
	struct mm_struct *mm;
	int exit_state;
	unsigned int in_iowait : 1;
	unsigned int in_memstall : 1;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	struct signal_struct *signal;
	__u64 start_boottime;
	const struct cred *real_cred;
	char comm[16];
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
	struct uprobe_task *utask;
	struct seccomp seccomp;
	struct restart_block restart_block;
	struct list_head children, sibling;
	struct sigpending pending;
	struct files_struct *files;
	struct nameidata *nameidata;
	struct reclaim_state *reclaim_state;
	int nr_dirtied;
	int *clear_child_tid;
	__u64 self_exec_id;
	struct thread_struct thread;
};

/* Before 5.14 ("sched: Change task_struct::state") and 5.16 (cpu moved to thread_info). */
struct task_struct___old {
	long state;
	unsigned int cpu;
};

struct linux_binprm {
	const char *filename;
};

struct irqaction {
	const char *name;
};

struct trace_event_raw_sys_enter {
	long id;
};

struct trace_event_raw_sys_exit {
	long ret;
};

struct trace_event_raw_sched_process_exec {
	__u32 __data_loc_filename;
	int old_pid;
};

struct trace_event_raw_task_rename {
	int pid;
	char newcomm[16];
};

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
