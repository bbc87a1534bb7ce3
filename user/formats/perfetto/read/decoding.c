#include "formats/perfetto/read/decoding.h"

#include "base/text.h"

const char *decoder__keep_text(struct decoder *decoder, const char *text)
{
	size_t size = text__clean_size(text);
	char *copy = arena__alloc(&decoder->out->storage, size);

	if (copy)
		text__clean_into(copy, size, text);
	return copy;
}

int decoder__remember(struct decoder *decoder, enum intern_table table, uint64_t iid,
		      const void *value)
{
	return value ? idmap__put(&decoder->interned, iid * INTERN_TABLES + table, (void *)value)
		     : -ENOMEM;
}

int decoder__learn_names(struct decoder *decoder, enum intern_table table,
			 Pf__InternedString **entries, size_t count)
{
	int error = 0;

	for (size_t i = 0; i < count && !error; i++)
		error = decoder__remember(decoder, table, entries[i]->iid,
					  names__intern_bytes(decoder->names, entries[i]->text));
	return error;
}
