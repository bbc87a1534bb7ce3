#include "commands/open/request.h"

#include <string.h>

#include "base/util.h"

static void copy_header(const char *text, const char *line_start, char value[HEADER_VALUE_SIZE])
{
	const char *found = strcasestr(text, line_start);

	if (found) {
		found += strlen(line_start);
		found += strspn(found, " \t");
		snprintf(value, HEADER_VALUE_SIZE, "%.*s", (int)strcspn(found, "\r\n"), found);
	}
}

bool request__parse(const char *text, struct request *request)
{
	*request = (struct request){ 0 };
	if (!strstr(text, "\r\n\r\n") ||
	    sscanf(text, "%15s %1023s", request->method, request->path) != 2)
		return false;
	request->path[strcspn(request->path, "?#")] = '\0';
	copy_header(text, "\r\nHost:", request->host);
	copy_header(text, "\r\nOrigin:", request->origin);
	return request->path[0] == '/';
}

bool request__is_for_loopback(const struct request *request)
{
	static const char *const names[] = { "127.0.0.1", "localhost" };
	size_t length = strcspn(request->host, ":");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (length == strlen(names[i]) && strncasecmp(request->host, names[i], length) == 0)
			return true;
	return false;
}
