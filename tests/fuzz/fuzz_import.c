/* Chrome JSON, Spark's event log and other programs' Perfetto files, plain or compressed. */
#include "pipeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	MEMORY_FILE file = memory_file__create(data, size);

	export_all(&(struct input){ .path = file.path,
				    .unit_ns = size & CHOICE_OF_INPUTS ? 1000000 : 0 },
		   1, size);
	return 0;
}
