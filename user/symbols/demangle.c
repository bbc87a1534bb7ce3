#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

char *demangle(const char *name, bool with_parameters)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	return cplus_demangle(name, DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP |
					    (with_parameters ? DMGL_PARAMS : 0));
}
