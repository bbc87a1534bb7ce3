/* Whose rights weft uses: those of whoever called sudo, or of a named user. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A zeroed struct is weft's own account, to which changing is nothing. */
struct account {
	bool is_other;
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int group_count;
	char *name; /* NULL, like home, if the user database has no entry */
	char *home;
};

int account__of_caller(struct account *account);

/* `user` is a name or a number. */
int account__of_user(const char *user, struct account *account);

void account__free(struct account *account);

/* For good, with HOME, USER and LOGNAME to match. For a process with one thread. */
int account__become(const struct account *account);

/* Runs `action` with the account's rights over files, in this thread only, and gives its result. */
int account__act(const struct account *account, int (*action)(void *context), void *context);
