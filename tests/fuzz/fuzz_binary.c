/*
 * ELF files: symbols, MiniDebugInfo, unwind tables, DWARF, Go's table, USDT notes and the search
 * for a function's exits.
 */
#include <string.h>

#include "fuzz.h"
#include "live/probes/confinement.h"
#include "live/probes/cost.h"
#include "live/probes/registers.h"
#include "symbols/code_lookup.h"
#include "symbols/usdt_notes.h"

#define FUNCTIONS_TRIED 16
#define PLACES_TRIED 4
/* Small, so that most names are shortened. */
#define NAME_SIZE 24

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

/* A change of length would spoil every offset, so most changes stay inside one section. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	Elf64_Shdr section = { 0 };
	Elf64_Ehdr file = { 0 };
	uint64_t at;

	memcpy(&file, data, MIN(size, sizeof(file)));
	at = file.e_shoff + seed % (file.e_shnum + 1U) * sizeof(section);
	if (at < size && size - at >= sizeof(section))
		memcpy(&section, data + at, sizeof(section));
	if (!section.sh_size || section.sh_offset > size ||
	    section.sh_size > size - section.sh_offset)
		return LLVMFuzzerMutate(data, size, max_size);
	LLVMFuzzerMutate(data + section.sh_offset, section.sh_size, section.sh_size);
	return size;
}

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
	struct jump_targets jumps;
	struct imports imports;
	struct binary *binary;
	size_t count;

	if (binary__open(file.path, "/nowhere/program", "", &binary))
		return 0;
	imports = imports__of(binary);
	jumps = jump_targets__of(binary);
	imports__are_replaced_by(binary);
	symbols = symbol_table__all(binary__symbols(binary), &count);
	for (size_t i = 0; i < MIN(count, FUNCTIONS_TRIED) && binary__is_native(binary); i++) {
		confinement__holds(binary, &imports, &symbols[i]);
		probe_cost__estimate(&(struct probe_conditions){ 0 }, &imports, &jumps,
				     &symbols[i]);
		for (size_t place = 0; place < PLACES_TRIED; place++)
			look_up(binary,
				symbols[i].address + symbols[i].size / PLACES_TRIED * place);
	}
	usdt_notes__read(binary, &notes);
	for (size_t i = 0; i < notes.count; i++)
		registers__count_usdt_args(notes.items[i].arguments);
	jump_targets__free(&jumps);
	imports__free(&imports);
	binary__close(binary);
	return 0;
}
