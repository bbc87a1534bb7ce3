#include "symbols/go_module.h"

#include "base/util.h"

#define MAX_SEARCHED_BYTES (64 * MIB)
#define MAX_CANDIDATES 64

/* Words of moduledata. A slice takes three: its address, length and capacity. */
enum {
	WORD_TABLE = 0,
	WORD_NAMES = 1,
	WORD_FUNCTIONS = 13,
	WORD_FUNCTIONS_SIZE = 14,
	WORD_CODE = 22,
	WORD_FUNCTION_DATA_1_18 = 38,
	WORD_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS,
};

/* It begins with the table's address, and then that of the names, which follow the table's head. */
static bool looks_like_module(const uint64_t *words)
{
	return words[WORD_NAMES] - words[WORD_TABLE] - sizeof(struct go_table_head) < 64 &&
	       words[WORD_NAMES + 1] == words[WORD_NAMES + 2] &&
	       words[WORD_FUNCTIONS] > words[WORD_NAMES] && words[WORD_FUNCTIONS_SIZE] &&
	       words[WORD_FUNCTIONS_SIZE] == words[WORD_FUNCTIONS_SIZE + 1];
}

static bool take_module(struct elf_reader *reader, const uint64_t *words, struct go_module *module)
{
	struct go_table_head *head = &module->head;
	uint64_t offset = elf_reader__offset_of(reader, words[WORD_TABLE]);

	if (!offset || !elf_reader__read(reader, offset, head, sizeof(*head)) ||
	    (head->magic != GO_1_18_MAGIC && head->magic != GO_1_20_MAGIC) ||
	    head->pointer_size != sizeof(uint64_t) ||
	    words[WORD_TABLE] + head->functions != words[WORD_FUNCTIONS])
		return false;
	module->table = (GElf_Shdr){ .sh_offset = offset,
				     .sh_size = head->functions + words[WORD_FUNCTIONS_SIZE] };
	module->code = words[WORD_CODE];
	module->function_data = elf_reader__offset_of(
		reader, words[head->magic == GO_1_18_MAGIC ? WORD_FUNCTION_DATA_1_18
							   : WORD_FUNCTION_DATA_1_20]);
	return elf_reader__holds(reader, &module->table);
}

/* It has a section of its own from Go 1.26. The table has none if a C linker made a PIE. */
bool go_module__find(struct elf_reader *reader, struct go_module *module)
{
	AUTO_FREE uint64_t *words = NULL;
	GElf_Shdr section;
	size_t tried = 0;

	if (elf_reader__find(reader, ".go.module", &section) ||
	    elf_reader__find(reader, ".noptrdata", &section))
		words = (uint64_t *)elf_reader__load(reader, &section, MAX_SEARCHED_BYTES);
	for (size_t i = 0; words && i + MODULE_WORDS <= section.sh_size / sizeof(*words) &&
			   tried < MAX_CANDIDATES;
	     i++) {
		if (!looks_like_module(&words[i]))
			continue;
		if (take_module(reader, &words[i], module))
			return true;
		tried++;
	}
	return false;
}
