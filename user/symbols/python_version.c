#include "symbols/python_version.h"

#include <string.h>

#include "base/util.h"

uint32_t python_version__of(struct binary *binary)
{
	CLEANUP(symbol_table__free) struct symbol_table variables = { 0 };
	uint64_t offset;
	uint32_t hex;

	elf_symbols__add_variables(binary->elf, ".dynsym", &variables);
	vector__for_each (&variables.symbols, symbol)
		if (strcmp(symbol->name, "Py_Version") == 0 &&
		    binary__offset_of(binary, symbol->address, &offset) &&
		    elf_reader__read(&binary->reader, offset, &hex, sizeof(hex)))
			return (hex >> 24) * 100 + (hex >> 16 & UINT8_MAX);
	return 0;
}
