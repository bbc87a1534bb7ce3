#include "live/stitch/command_line.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

/* A program that sets its own title pads the rest with NULs. One last empty argument is real. */
static size_t without_padding(const char *args, size_t size)
{
	size_t end = size;

	while (end && !args[end - 1])
		end--;
	return size - end > 2 ? end : size;
}

struct command_line *command_line__create(const char *exe, size_t exe_size, const char *args,
					  size_t args_size)
{
	struct command_line *command;
	size_t argc = 0, text_size;
	char *text;

	args_size = without_padding(args, args_size);
	for (size_t at = 0; at < args_size; at += strnlen(args + at, args_size - at) + 1)
		argc++;
	if (!argc)
		return NULL;
	text_size = CLEAN_SIZE(exe_size) + CLEAN_SIZE(args_size);
	command = malloc(sizeof(*command) + argc * sizeof(command->argv[0]) + text_size);
	if (!command)
		return NULL;
	text = (char *)&command->argv[argc];
	*command = (struct command_line){ .references = 1, .exe = exe_size ? text : NULL };
	if (exe_size)
		text += text__clean(text, exe, exe_size) + 1;
	for (size_t at = 0; at < args_size; at += strnlen(args + at, args_size - at) + 1) {
		command->argv[command->argc++] = text;
		text += text__clean(text, args + at, args_size - at) + 1;
	}
	return command;
}

struct command_line *command_line__share(struct command_line *command)
{
	if (command)
		command->references++;
	return command;
}

void command_line__release(struct command_line *command)
{
	if (command && !--command->references)
		free(command);
}
