#include "analysis/programs.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

/* A path such as /proc/self/exe or /dev/fd/3 does not say which program it is. */
static bool names_a_program(const char *exe)
{
	return exe && *exe && !text__starts_with(exe, "/proc/") &&
	       !text__starts_with(exe, "/dev/fd/");
}

void program__name(const struct process_info *info, char name[THREAD_NAME_SIZE])
{
	bool has_exe = names_a_program(info->exe);
	const char *path = has_exe ? info->exe : info->argv[0];
	/* A program that sets its own title, as "postgres: writer", is named by its first word. */
	bool may_be_title = !has_exe && !info->argv_is_name && info->argc == 1;
	AUTO_FREE char *word = strndup(path, may_be_title ? strcspn(path, ": ") : strlen(path));
	const char *program = "";

	if (word)
		program = info->argv_is_name ? word : basename(word);
	text__clean_into(name, THREAD_NAME_SIZE, program);
}

void program__command_line(const struct process_info *info, char cmdline[CMDLINE_SIZE])
{
	size_t length = 0;

	for (uint32_t i = 0; i < info->argc && length + 2 < CMDLINE_SIZE; i++) {
		if (i)
			cmdline[length++] = ' ';
		length += text__clean_into(cmdline + length, CMDLINE_SIZE - length, info->argv[i]);
	}
}
