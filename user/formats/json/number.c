#include "formats/json/number.h"

#include <ctype.h>
#include <string.h>

#include "base/util.h"

/* Later digits are dropped, which leaves room in 128 bits to multiply by the scale. */
#define ENOUGH_DIGITS ((__int128)10000000000000 * 10000000000000)
#define MAX_EXPONENT 100000

bool json_number__scale(const char *text, int64_t scale, int64_t *value)
{
	bool is_negative, in_fraction = false, has_digit = false;
	__int128 digits = 0;
	long exponent = 0;

	if (!text)
		return false;
	text += strspn(text, " ");
	is_negative = *text == '-';
	if (*text == '-' || *text == '+')
		text++;
	for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		has_digit = true;
		if (digits < ENOUGH_DIGITS)
			digits = digits * 10 + (*text - '0');
		else
			exponent++;
		if (in_fraction)
			exponent--;
	}
	if (*text == 'e' || *text == 'E') {
		long written = strtol(text + 1, (char **)&text, 10);

		exponent += MAX(MIN(written, MAX_EXPONENT), -MAX_EXPONENT);
	}
	digits *= scale;
	for (; exponent > 0 && digits && digits <= INT64_MAX; exponent--)
		digits *= 10;
	for (; exponent < -1 && digits; exponent++)
		digits /= 10;
	/* The last division rounds. */
	if (exponent == -1)
		digits = (digits + 5) / 10;
	*value = (int64_t)(is_negative ? -digits : digits);
	return has_digit && !text[strspn(text, " ")] && digits <= INT64_MAX;
}
