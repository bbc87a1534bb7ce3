#include "base/short_name.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

#define ELLIPSIS "..."
#define DEEPEST_KEPT 8

/* The length of what looks like brackets and is not: an operator's name, or an arrow. */
static size_t sign_length(const char *at)
{
	static const char *const signs[] = { "operator<=>", "operator<<", "operator>>",
					     "operator->",  "operator<",  "operator>",
					     "->" };

	for (size_t i = 0; (*at == 'o' || *at == '-') && i < ARRAY_SIZE(signs); i++)
		if (text__starts_with(at, signs[i]))
			return strlen(signs[i]);
	return 0;
}

/* Empties the brackets that lie inside `kept` others. The name never grows. */
static void drop_arguments(char *name, size_t kept)
{
	char *out = name, *opened = NULL;
	size_t depth = 0;

	for (const char *at = name; *at;) {
		size_t length = sign_length(at);

		if (!length && *at == '<' && depth++ == kept)
			opened = out + 1;
		if (!length && *at == '>' && depth && --depth == kept &&
		    out - opened > (ptrdiff_t)strlen(ELLIPSIS))
			out = mempcpy(opened, ELLIPSIS, strlen(ELLIPSIS));
		length = MAX(length, 1);
		memmove(out, at, length);
		out += length;
		at += length;
	}
	*out = '\0';
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void drop_middle(char *name, size_t capacity)
{
	size_t room = capacity - sizeof(ELLIPSIS);
	char *cut = name + room / 3, *tail = name + strlen(name) - (room - room / 3);

	while (cut > name && continues_character(*cut))
		cut--;
	while (continues_character(*tail))
		tail++;
	memmove(mempcpy(cut, ELLIPSIS, strlen(ELLIPSIS)), tail, strlen(tail) + 1);
}

void short_name__fit(char *name, size_t capacity)
{
	/* Rust's <Type as Trait>::method would be left with no type. */
	size_t fewest = name[0] == '<';

	for (size_t kept = DEEPEST_KEPT; kept-- > fewest && strlen(name) >= capacity;)
		drop_arguments(name, kept);
	if (strlen(name) >= capacity)
		drop_middle(name, capacity);
}
