#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/repeats.h"
#include "base/text.h"

#define ERASE_LINE "\r\033[K"
#define WARNING_LABEL "warning: "

static bool verbose_enabled, is_holding;
/* These are guarded by stderr's lock. */
static bool status_shown;
static struct repeats held_warnings;

void log__set_verbose(bool verbose)
{
	verbose_enabled = verbose;
}

bool log__is_verbose(void)
{
	return verbose_enabled;
}

/* One write a message, so that it never interleaves with the traced command's output. */
static void print_text(const char *label, const char *raw, const char *cause)
{
	char message[4 * MESSAGE_SIZE] = "";
	FILE *safe = fmemopen(message, sizeof(message) - 1, "w");

	/* A message may quote a name that a traced program chose. */
	text__print(safe, raw, 0);
	if (safe)
		fclose(safe);
	flockfile(stderr);
	fprintf(stderr, "%sweft: %s%s%s%s\n", status_shown ? ERASE_LINE : "", label, message,
		cause ? ": " : "", cause ? cause : "");
	status_shown = false;
	funlockfile(stderr);
}

static void print_warning(const char *text)
{
	print_text(WARNING_LABEL, text, NULL);
}

static void print_line(const char *label, const char *cause, const char *format, va_list args)
{
	char raw[MESSAGE_SIZE];

	vsnprintf(raw, sizeof(raw), format, args);
	flockfile(stderr);
	/* A warning may explain the failure or the result that follows it. */
	repeats__drain(&held_warnings, print_warning);
	print_text(label, raw, cause);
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

void log__hold_warnings(void)
{
	is_holding = !verbose_enabled;
}

void log__release_warnings(void)
{
	flockfile(stderr);
	repeats__drain(&held_warnings, print_warning);
	is_holding = false;
	funlockfile(stderr);
}

void log__warn(const char *format, ...)
{
	char raw[MESSAGE_SIZE];
	const char *subject = "";
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	va_start(args, format);
	if (text__starts_with(format, "%s") && format[2])
		subject = va_arg(args, const char *);
	va_end(args);
	flockfile(stderr);
	if (!is_holding || !repeats__add(&held_warnings, raw, subject))
		print_warning(raw);
	funlockfile(stderr);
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
