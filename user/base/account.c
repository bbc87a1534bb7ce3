#include "base/account.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

static bool parse_id(const char *text, unsigned int *id)
{
	uint64_t value;

	if (!text || units__parse_count(text, &value) || value >= UINT_MAX)
		return false;
	*id = (unsigned int)value;
	return true;
}

static int fill(struct account *account, uid_t uid, gid_t gid, const struct passwd *entry)
{
	*account = (struct account){ .is_other = true, .uid = uid, .gid = gid, .group_count = 1 };
	if (entry) {
		account->name = strdup(entry->pw_name);
		account->home = strdup(entry->pw_dir);
		if (!account->name || !account->home)
			return log__out_of_memory();
		account->group_count = NGROUPS_MAX;
	}
	account->groups = calloc((size_t)account->group_count, sizeof(gid_t));
	if (!account->groups)
		return log__out_of_memory();
	account->groups[0] = gid;
	if (entry && getgrouplist(account->name, gid, account->groups, &account->group_count) < 0)
		return log__fail(E2BIG, "cannot list the groups of %s", account->name);
	return 0;
}

int account__of_caller(struct account *account)
{
	const struct passwd *entry;
	uid_t uid;
	gid_t gid;

	*account = (struct account){ 0 };
	if (geteuid() != 0 || !parse_id(getenv("SUDO_UID"), &uid) || uid == 0)
		return 0;
	entry = getpwuid(uid);
	if (!parse_id(getenv("SUDO_GID"), &gid))
		gid = entry ? entry->pw_gid : uid;
	return fill(account, uid, gid, entry);
}

int account__of_user(const char *user, struct account *account)
{
	const struct passwd *entry = getpwnam(user);
	uid_t uid = 0;

	*account = (struct account){ 0 };
	if (!entry && !parse_id(user, &uid))
		return log__fail(EINVAL, "--user: there is no user '%s'", user);
	if (!entry)
		entry = getpwuid(uid);
	if (entry)
		uid = entry->pw_uid;
	if (geteuid() == 0)
		return fill(account, uid, entry ? entry->pw_gid : uid, entry);
	return uid == geteuid() ? 0 : log__fail(EPERM, "--user: only root can act as '%s'", user);
}

void account__free(struct account *account)
{
	free(account->groups);
	free(account->name);
	free(account->home);
	*account = (struct account){ 0 };
}

int account__become(const struct account *account)
{
	if (!account->is_other)
		return 0;
	if (setgroups((size_t)account->group_count, account->groups) ||
	    setresgid(account->gid, account->gid, account->gid) ||
	    setresuid(account->uid, account->uid, account->uid))
		return log__errno("cannot become user %u", account->uid);
	if (account->name &&
	    (setenv("HOME", account->home, 1) || setenv("USER", account->name, 1) ||
	     setenv("LOGNAME", account->name, 1)))
		return log__out_of_memory();
	return 0;
}

/* The C library's setgroups would change every thread's. */
static int set_thread_groups(int count, const gid_t *groups)
{
	return (int)syscall(SYS_setgroups, count, groups);
}

int account__act(const struct account *account, int (*action)(void *context), void *context)
{
	AUTO_FREE gid_t *own_groups = NULL;
	int own_count, result;

	if (!account->is_other)
		return action(context);
	own_groups = calloc(NGROUPS_MAX, sizeof(gid_t));
	own_count = own_groups ? getgroups(NGROUPS_MAX, own_groups) : -1;
	if (own_count < 0 || set_thread_groups(account->group_count, account->groups))
		return log__errno("cannot take on the groups of user %u", account->uid);
	setfsgid(account->gid);
	setfsuid(account->uid);
	/* These calls report no failure, only the id that was in force. */
	if ((uid_t)setfsuid(account->uid) != account->uid ||
	    (gid_t)setfsgid(account->gid) != account->gid)
		result = log__fail(EPERM, "cannot take on the rights of user %u", account->uid);
	else
		result = action(context);
	setfsuid(geteuid());
	setfsgid(getegid());
	set_thread_groups(own_count, own_groups);
	return result;
}
