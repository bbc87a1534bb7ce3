#include "symbols/frame_name.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/clone_name.h"
#include "symbols/demangle.h"

char *frame_name__of_symbol(const char *symbol)
{
	char *base = strndup(symbol, clone_name__parse(symbol).base_length);
	char *plain = base ? demangle(base, false) : NULL;

	if (!plain)
		return base;
	free(base);
	return plain;
}
