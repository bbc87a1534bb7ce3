#include "describer.h"

#include "ring.h"

#define MAX_PATH_STEPS 48

/* Takes a step towards the root. Returns whether there are more. */
__noinline int climb_path(__u32 slot)
{
	struct describer *describer = describer_of(slot);
	struct dentry *dentry, *parent;
	struct mount *mount, *outer;

	if (!describer)
		return false;
	dentry = (struct dentry *)describer->dentry;
	mount = (struct mount *)describer->mount;
	if (dentry == READ(mount, mnt.mnt_root)) {
		outer = READ(mount, mnt_parent);
		if (outer == mount)
			describer->record.head.flags |= PATH_IS_WHOLE;
		describer->dentry = (__u64)READ(mount, mnt_mountpoint);
		describer->mount = (__u64)outer;
		return outer != mount;
	}
	parent = READ(dentry, d_parent);
	if (parent == dentry && describer->record.text_size)
		return false;
	if (parent == dentry)
		describer->record.head.flags |= PATH_IS_DETACHED;
	describer->dentry = (__u64)parent;
	return append_name(&describer->record, READ(dentry, d_name.name)) && parent != dentry;
}

__noinline int describe_path(__u32 slot)
{
	struct describer *describer = describer_of(slot);
	struct super_block *system;
	struct dentry *dentry;
	struct inode *inode;
	struct path *path;

	if (!describer || !describer->path)
		return 0;
	path = (struct path *)describer->path;
	dentry = READ(path, dentry);
	inode = READ(dentry, d_inode);
	system = READ(inode, i_sb);
	describer->record.inode = READ(inode, i_ino);
	describer->record.mode = READ(inode, i_mode);
	describer->record.magic = READ(system, s_magic);
	describer->dentry = (__u64)dentry;
	describer->mount = (__u64)HOLDER_OF(READ(path, mnt), struct mount, mnt);
#pragma nounroll
	for (int step = 0; step < MAX_PATH_STEPS && climb_path(slot); step++)
		;
	return 0;
}

/*
 * The key is remembered only once the record is in the ring, so any CPU that finds it there makes
 * a later record. The time is put back, since a ring and the slots have no order within one.
 */
__noinline int send_description(__u32 slot)
{
	struct describer *describer = describer_of(slot);
	struct record_resource *record;
	struct key_bucket *bucket;

	if (!describer)
		return 0;
	describe_path(slot);
	record = &describer->record;
	bucket = bucket_of(record->key);
	record->head.tid = current_tid();
	record->head.ts = bpf_ktime_get_boot_ns() - 1;
	if (!bucket ||
	    !ring_send(&record->head,
		       RESOURCE_HEAD_SIZE + bounded(record->text_size, sizeof(record->text)),
		       RECORD_LOSS_UNCOUNTED))
		return 0;
	bucket->older = bucket->newer;
	bucket->newer = record->key;
	return 0;
}
