#include "formats/perfetto/import/tables.h"

#include <errno.h>

#include "base/log.h"

#define MAX_TABLE_BYTES (256 * MIB)

bool foreign_tables__charge(struct foreign *foreign, size_t bytes)
{
	foreign->table_bytes += bytes;
	if (foreign->table_bytes > MAX_TABLE_BYTES && !foreign->trace->error)
		foreign->trace->error = log__fail(
			E2BIG,
			"%s needs over %llu MiB for its sequences and names, which is the limit",
			foreign->trace->path, MAX_TABLE_BYTES / MIB);
	return !foreign->trace->error;
}

void *foreign_tables__add(struct foreign *foreign, struct idmap *table, uint64_t key, size_t size)
{
	void *entry;

	if (!foreign_tables__charge(foreign, size + TABLE_ENTRY_BYTES))
		return NULL;
	entry = idmap__put_new(table, key, size);
	if (!entry)
		foreign->trace->error = log__out_of_memory();
	return entry;
}
