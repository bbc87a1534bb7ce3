/* COMMAND's process: made early, held just before its exec, and let go once recording has begun. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/account.h"

#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct command {
	pid_t pid; /* 0 if there is none, or it has been waited for */
	int channel;
	char path[PATH_MAX]; /* of the program that it will exec */
	int exit_status;     /* as a shell would give it */
};

#define NO_COMMAND ((struct command){ .channel = -1 })

/*
 * Call it before weft has threads, descriptors or signal settings that COMMAND should not inherit.
 * When this or command__release fails, exit_status says how.
 */
int command__prepare(struct command *command, char *const argv[], const struct account *account,
		     bool stdout_to_stderr);

/* Returns once the exec has happened. */
int command__release(struct command *command);

/* Returns whether it has ended. */
bool command__poll(struct command *command);

/* Ends a process that was never released. One that was is left alone. */
void command__abandon(struct command *command);

/* For a child that is about to exec: it must not get the capabilities that were lent to weft. */
void command__drop_capabilities(void);
