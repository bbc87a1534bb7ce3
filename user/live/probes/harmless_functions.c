#include "live/probes/harmless_functions.h"

#include <stdio.h>
#include <string.h>

#define MAX_NAME_BYTES 32

/* Each name has a space on both sides. */
static const char names[] =
	/* Memory and strings */
	" bcmp bzero explicit_bzero memccpy memchr memcmp __memcmpeq memcpy memmem memmove mempcpy"
	" memrchr memset rawmemchr stpcpy stpncpy strcasecmp strcasestr strcat strchr strchrnul"
	" strcmp strcpy strcspn strlcat strlcpy strlen strncasecmp strncat strncmp strncpy strnlen"
	" strpbrk strrchr strsep strspn strstr strtok_r wcschr wcscmp wcscpy wcslen wcsncmp wmemchr"
	" wmemcmp wmemcpy wmemmove wmemset"
	/* Characters and numbers */
	" __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location tolower toupper"
	" atoi atol atoll strtod strtof strtol strtoll strtoul strtoull __isoc23_strtol"
	" __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull"
	" ceil ceilf cos cosf exp expf floor floorf fmod fmodf log logf log2 log2f pow powf round"
	" roundf sin sinf sincos sincosf sqrt sqrtf tan tanf trunc truncf"
	/* What _FORTIFY_SOURCE and the stack protector call */
	" __explicit_bzero_chk __memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __stpcpy_chk"
	" __stpncpy_chk __strcat_chk __strcpy_chk __strlcat_chk __strlcpy_chk __strncat_chk"
	" __strncpy_chk __stack_chk_fail abort ";

bool harmless_functions__include(const char *name)
{
	char word[MAX_NAME_BYTES + sizeof("  ")];

	if (strlen(name) > MAX_NAME_BYTES || strchr(name, ' '))
		return false;
	snprintf(word, sizeof(word), " %s ", name);
	return strstr(names, word);
}
