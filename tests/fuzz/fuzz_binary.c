/*
 * ELF files: symbols, MiniDebugInfo, unwind tables, DWARF, Go's table, USDT notes and the search
 * for a function's exits.
 */
#include <string.h>

#include "fuzz.h"
#include "live/probes/confinement.h"
#include "live/probes/exits.h"
#include "live/probes/registers.h"
#include "symbols/code_lookup.h"
#include "symbols/usdt_notes.h"

#define FUNCTIONS_TRIED 16
#define PLACES_TRIED 4
/* Small, so that most names are shortened. */
#define NAME_SIZE 24

static void look_up(struct binary *binary, uint64_t address)
{
	CLEANUP(source_frames__free) struct source_frames frames = { 0 };

	code_lookup__rule(binary, address);
	code_lookup__frames(binary, address, NAME_SIZE, &frames);
	for (size_t i = 0; i < frames.count; i++)
		if (frames.frames[i].function && strlen(frames.frames[i].function) >= NAME_SIZE)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	MEMORY_FILE file = memory_file__create(data, size);
	AUTO_VECTOR struct usdt_note_vector notes = { 0 };
	const struct symbol *symbols;
	struct binary *binary;
	size_t count;

	if (binary__open(file.path, "/nowhere/program", "", &binary))
		return 0;
	symbols = symbol_table__all(binary__symbols(binary), &count);
	for (size_t i = 0; i < MIN(count, FUNCTIONS_TRIED) && binary__is_native(binary); i++) {
		struct function_shape shape = { 0 };

		exits__find(binary, &symbols[i], &shape);
		confinement__holds(binary, &symbols[i]);
		vector__free(&shape.exits);
		for (size_t place = 0; place < PLACES_TRIED; place++)
			look_up(binary,
				symbols[i].address + symbols[i].size / PLACES_TRIED * place);
	}
	usdt_notes__read(binary, &notes);
	for (size_t i = 0; i < notes.count; i++)
		registers__count_usdt_args(notes.items[i].arguments);
	binary__close(binary);
	return 0;
}
