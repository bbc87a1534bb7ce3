#include "analysis/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define SEPARATOR " | "
#define BEFORE_COMMAND " -- "

static bool is_at_end_of_value(const char *at)
{
	return !*at || text__starts_with(at, SEPARATOR);
}

static bool has_value(const char *values, const char *value, size_t length)
{
	const char *at = values;

	while (strncmp(at, value, length) != 0 || !is_at_end_of_value(at + length)) {
		at = strstr(at, SEPARATOR);
		if (!at)
			return false;
		at += strlen(SEPARATOR);
	}
	return true;
}

static void note_setting(struct setting *setting, enum side side, const char *name,
			 const char *value, size_t length)
{
	char *values = setting->values[side];
	size_t used = strlen(values);

	setting->name = name;
	if (used && has_value(values, value, length))
		return;
	snprintf(values + used, sizeof(setting->values[side]) - used, "%s%.*s",
		 used ? SEPARATOR : "", (int)length, value);
}

void settings__note(struct setting settings[SETTING_COUNT], enum side side,
		    const struct trace_header *header)
{
	const char *options = header->options;
	const char *dashes = strstr(options, BEFORE_COMMAND);
	const char *command = dashes ? dashes + strlen(BEFORE_COMMAND) : "";
	size_t options_length = dashes ? (size_t)(dashes - options) : strlen(options);
	struct setting *next = settings;
	char machine[128];

	snprintf(machine, sizeof(machine), "%s, %" PRIu64 " CPUs", header->machine,
		 header->cpu_count);
	note_setting(next++, side, "host", header->host, strlen(header->host));
	note_setting(next++, side, "kernel", header->kernel, strlen(header->kernel));
	note_setting(next++, side, "machine", machine, strlen(machine));
	note_setting(next++, side, "weft", header->weft_version, strlen(header->weft_version));
	note_setting(next++, side, "options", options, options_length);
	note_setting(next, side, "command", command, strlen(command));
}

bool setting__differs(const struct setting *setting)
{
	return strcmp(setting->values[SIDE_BASE], setting->values[SIDE_NEW]) != 0;
}
