/* Descriptors as resources. All take and give plain addresses. */
#pragma once

#include "describer.h"

#define MODE_TYPE_MASK 0170000
#define MODE_SOCKET 0140000
#define MODE_CHARACTERS 0020000
#define MODE_FIFO 0010000

/* The struct file of a task's descriptor, or 0. */
static __always_inline __u64 file_of(__u64 task, __u32 fd)
{
	struct files_struct *files = READ((struct task_struct *)task, files);
	struct fdtable *table = READ(files, fdt);
	__u64 *open_files = (__u64 *)READ(table, fd);

	return fd < READ(table, max_fds) ? READ_AT(&open_files[fd]) : 0;
}

static __always_inline __u32 file_type(struct file *file)
{
	struct inode *inode = READ(file, f_inode);

	return READ(inode, i_mode) & MODE_TYPE_MASK;
}

static __always_inline __u64 path_of(__u64 file)
{
	return file + bpf_core_field_offset(struct file, f_path);
}

/* The first eight bytes of the name of a file that has no path, as a little-endian number. */
#define NAME_EVENTFD 0x6466746e6576655bULL /* [eventfd */
#define NAME_EPOLL 0x6f70746e6576655bULL   /* [eventpo */
#define NAME_INOTIFY 0x00796669746f6e69ULL

static __always_inline __u64 name_start(struct file *file)
{
	struct dentry *dentry = READ(file, f_path.dentry);
	__u64 *name = (__u64 *)READ(dentry, d_name.name);

	return READ_AT(name);
}

/* Numbers and pointers are reused, and a file may be renamed, so the key has some of each. */
static __always_inline __u64 hash_path(struct path *path)
{
	struct dentry *dentry = READ(path, dentry), *parent = READ(dentry, d_parent);
	struct inode *inode = READ(dentry, d_inode);
	__u64 hash = mix(READ(inode, i_ino), (__u64)READ(path, mnt));

	hash = mix(hash, READ(dentry, d_name.hash_len));
	/* Files of the kernel's own, such as eventfds, share an inode and have names of one length.
	 */
	if (parent == dentry) {
		__u64 *name = (__u64 *)READ(dentry, d_name.name);

		return READ(dentry, d_name.hash_len) ? mix(hash, READ_AT(name)) : hash;
	}
	return mix(mix(hash, READ(parent, d_name.hash_len)), READ(inode, i_generation));
}

static __always_inline bool is_detached(struct file *file)
{
	struct dentry *dentry = READ(file, f_path.dentry);

	return READ(dentry, d_parent) == dentry;
}

/* With O_PATH a socket's name on disk can be opened, and that has no socket behind it. */
static __always_inline bool has_socket(__u64 file, __u32 type)
{
	return type == MODE_SOCKET && READ((struct file *)file, private_data);
}

/* The key of anything but a socket. */
static __always_inline __u64 hash_file(__u64 file, __u32 type)
{
	struct inode *inode = READ((struct file *)file, f_inode);

	/* A pipe goes by its number alone, and is the hottest of files. */
	if (type == MODE_FIFO && is_detached((struct file *)file))
		return hashed_key(READ(inode, i_ino), FORM_FILE);
	return hashed_key(hash_path((struct path *)path_of(file)), FORM_FILE);
}

/* 0 for no file. */
__u64 key_of_file(__u64 file, __u32 slot);
__u64 key_of_path(__u64 path, __u32 slot, __u32 form, __u32 holder);

/* As key_of_file, for the hot paths. One that is described already takes no call. */
#ifdef READS_DIRECTLY
static __always_inline __u64 quick_key_of_file(__u64 file, __u32 slot)
{
	__u32 type = file_type((struct file *)file);

	if (likely(file) && type != MODE_SOCKET) {
		__u64 key = hash_file(file, type);

		if (likely(is_described(key, slot)))
			return key;
	}
	return key_of_file(file, slot);
}
#else
#define quick_key_of_file key_of_file
#endif

/* A key that the collector has been told of, or 0. */
static __always_inline __u64 tell_of_file(__u64 file, __u32 slot)
{
	return tell(key_of_file(file, slot), slot);
}

/* The TRAIT_ bits. */
__u32 file_traits(__u64 file);

/* Whether it is a socket whose peer has to act: to make room, or to answer what it was sent. */
int peer_is_awaited(__u64 file, __u32 traits);
