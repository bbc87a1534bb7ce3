#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

static bool verbose_enabled;
static bool status_shown; /* guarded by stderr's lock */

void log__set_verbose(bool verbose)
{
	verbose_enabled = verbose;
}

bool log__is_verbose(void)
{
	return verbose_enabled;
}

/* One write a message, so that it never interleaves with the traced command's output. */
static void print_line(const char *label, const char *cause, const char *format, va_list args)
{
	char raw[4096], message[4 * sizeof(raw)] = "";
	FILE *safe = fmemopen(message, sizeof(message) - 1, "w");

	/* A message may quote a name that a traced program chose. */
	vsnprintf(raw, sizeof(raw), format, args);
	text__print(safe, raw, 0);
	if (safe)
		fclose(safe);
	flockfile(stderr);
	fprintf(stderr, "%sweft: %s%s%s%s\n", status_shown ? ERASE_LINE : "", label, message,
		cause ? ": " : "", cause ? cause : "");
	status_shown = false;
	funlockfile(stderr);
}

#define PRINT_LINE(label, cause)                        \
	do {                                            \
		va_list args;                           \
		va_start(args, format);                 \
		print_line(label, cause, format, args); \
		va_end(args);                           \
	} while (0)

void log__print(const char *format, ...)
{
	PRINT_LINE("", NULL);
}

void log__warn(const char *format, ...)
{
	PRINT_LINE("warning: ", NULL);
}

void log__debug(const char *format, ...)
{
	if (verbose_enabled)
		PRINT_LINE("", NULL);
}

int log__errno(const char *format, ...)
{
	int error = errno ? errno : EIO;

	PRINT_LINE("", strerror(error));
	return -error;
}

void log__status(const char *line)
{
	flockfile(stderr);
	/* The cursor goes back to the margin, so that the command's output overwrites the line. */
	if (line)
		fprintf(stderr, ERASE_LINE "%s\r", line);
	else if (status_shown)
		fputs(ERASE_LINE, stderr);
	status_shown = line != NULL;
	funlockfile(stderr);
}
