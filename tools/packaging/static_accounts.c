/*
 * Users and groups for the static binary, whose linker sends the C library's lookups here.
 * Those would load the machine's NSS modules, which fit only the machine's own C library.
 * Its getent knows the same accounts, LDAP's included. Without one, the files in /etc are read.
 */
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

#define GETENT "/usr/bin/getent"

struct passwd *__wrap_getpwnam(const char *name);
struct passwd *__wrap_getpwuid(uid_t uid);
int __wrap_getgrouplist(const char *name, gid_t primary, gid_t *groups, int *count);

struct group_list {
	gid_t *groups;
	int count, capacity;
};

/* Returns what getent printed, or NULL if it printed nothing or cannot be run. */
static FILE *ask_getent(const char *database, const char *key)
{
	char *const argv[] = { "getent", "--", (char *)database, (char *)key, NULL };
	char *const no_environment[] = { NULL };
	AUTO_CLOSE int fd = memfd_create("getent", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	FILE *answer;
	pid_t pid;

	if (fd < 0 || posix_spawn_file_actions_init(&actions))
		return NULL;
	if (!posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) &&
	    !posix_spawn(&pid, GETENT, &actions, NULL, argv, no_environment))
		waitpid(pid, NULL, 0);
	posix_spawn_file_actions_destroy(&actions);
	if (lseek(fd, 0, SEEK_END) <= 0 || lseek(fd, 0, SEEK_SET))
		return NULL;
	answer = fdopen(fd, "r");
	if (answer)
		take_fd(&fd);
	return answer;
}

/* By name if there is one, and otherwise by uid. */
static struct passwd *find_user(const char *name, uid_t uid)
{
	struct passwd *entry;
	char number[16];
	FILE *users;

	snprintf(number, sizeof(number), "%u", uid);
	users = ask_getent("passwd", name ? name : number);
	if (!users)
		users = fopen("/etc/passwd", "re");
	if (!users)
		return NULL;
	do
		entry = fgetpwent(users);
	while (entry && (name ? strcmp(entry->pw_name, name) != 0 : entry->pw_uid != uid));
	fclose(users);
	return entry;
}

struct passwd *__wrap_getpwnam(const char *name)
{
	return find_user(name, 0);
}

struct passwd *__wrap_getpwuid(uid_t uid)
{
	return find_user(NULL, uid);
}

/* Groups that do not fit are still counted. */
static void add_group(struct group_list *list, gid_t group)
{
	for (int i = 0; i < MIN(list->count, list->capacity); i++)
		if (list->groups[i] == group)
			return;
	if (list->count < list->capacity)
		list->groups[list->count] = group;
	list->count++;
}

/* getent prints the name, then the numbers. */
static bool add_groups_from_getent(struct group_list *list, const char *name)
{
	FILE *answer = ask_getent("initgroups", name);
	gid_t group;

	if (!answer)
		return false;
	if (fseek(answer, (long)strlen(name), SEEK_SET) == 0)
		while (fscanf(answer, "%u", &group) == 1)
			add_group(list, group);
	fclose(answer);
	return true;
}

static void add_groups_from_file(struct group_list *list, const char *name)
{
	FILE *file = fopen("/etc/group", "re");
	const struct group *entry;

	if (!file)
		return;
	while ((entry = fgetgrent(file)))
		for (char **member = entry->gr_mem; *member; member++)
			if (strcmp(*member, name) == 0)
				add_group(list, entry->gr_gid);
	fclose(file);
}

int __wrap_getgrouplist(const char *name, gid_t primary, gid_t *groups, int *count)
{
	struct group_list list = { .groups = groups, .capacity = *count };

	add_group(&list, primary);
	if (!add_groups_from_getent(&list, name))
		add_groups_from_file(&list, name);
	*count = list.count;
	return list.count <= list.capacity ? list.count : -1;
}
