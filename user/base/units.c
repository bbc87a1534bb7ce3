#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/util.h"

#define MAX_FRACTION_SCALE 1000000000000ULL

struct unit {
	const char *suffix;
	uint64_t factor;
};

static const struct unit time_units[] = {
	{ "", NS_PER_S },	  { "ns", 1 },
	{ "us", NS_PER_US },	  { "\u00b5s", NS_PER_US },
	{ "ms", NS_PER_MS },	  { "s", NS_PER_S },
	{ "m", 60 * NS_PER_S },	  { "min", 60 * NS_PER_S },
	{ "h", 3600 * NS_PER_S }, { NULL, 0 },
};

static const struct unit size_units[] = {
	{ "", 1 },     { "B", 1 },     { "K", KIB }, { "KB", KIB }, { "KiB", KIB }, { "M", MIB },
	{ "MB", MIB }, { "MiB", MIB }, { "G", GIB }, { "GB", GIB }, { "GiB", GIB }, { NULL, 0 },
};

static const struct unit no_units[] = { { "", 1 }, { NULL, 0 } };

/* In integers throughout: a double would round long times. */
static int parse_quantity(const char *text, const struct unit *units, uint64_t *value)
{
	unsigned __int128 digits = 0;
	uint64_t scale = 1;
	bool in_fraction = false, has_digit = false;

	for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		has_digit = true;
		if (scale == MAX_FRACTION_SCALE)
			continue;
		digits = digits * 10 + (unsigned)(*text - '0');
		scale *= in_fraction ? 10 : 1;
		if (digits / scale > INT64_MAX)
			return -ERANGE;
	}
	while (units->suffix && strcasecmp(text, units->suffix) != 0)
		units++;
	if (!has_digit || !units->suffix)
		return -EINVAL;
	if (digits / scale > INT64_MAX / units->factor)
		return -ERANGE;
	*value = (uint64_t)(digits * units->factor / scale);
	return 0;
}

int units__parse_time(const char *text, uint64_t *ns)
{
	return parse_quantity(text, time_units, ns);
}

int units__parse_size(const char *text, uint64_t *bytes)
{
	return parse_quantity(text, size_units, bytes);
}

int units__parse_count(const char *text, uint64_t *count)
{
	return strchr(text, '.') ? -EINVAL : parse_quantity(text, no_units, count);
}

/* Three significant digits in the largest unit that fits. `units` ends with a factor of 1. */
static struct units_text format_scaled(uint64_t value, const struct unit *units)
{
	struct units_text out;
	double scaled;
	int decimals = 2;

	while (units->factor > 1 && value < units->factor)
		units++;
	scaled = (double)value / (double)units->factor;
	/* Three digits in all, after rounding. */
	if (units->factor == 1 || scaled >= 99.95)
		decimals = 0;
	else if (scaled >= 9.995)
		decimals = 1;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, scaled, units->suffix);
	return out;
}

struct units_text units__time(uint64_t ns)
{
	static const struct unit units[] = {
		{ "s", NS_PER_S },
		{ "ms", NS_PER_MS },
		{ "us", NS_PER_US },
		{ "ns", 1 },
	};

	return format_scaled(ns, units);
}

struct units_text units__size(uint64_t bytes)
{
	static const struct unit units[] = {
		{ "GiB", GIB },
		{ "MiB", MIB },
		{ "KiB", KIB },
		{ "B", 1 },
	};

	return format_scaled(bytes, units);
}

struct units_text units__count(uint64_t count)
{
	struct units_text out = { 0 };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *next = out.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return out;
}
