#include "symbols/go_table.h"

#include <string.h>

#include "base/util.h"
#include "symbols/go_module.h"

#define MAX_TABLE_BYTES (128 * MIB)
#define MAX_NAME_BYTES (16 * KIB)
#define MAX_INLINED_CALLS 1024
/* For all of one question, since damaged functions may share one long run of values. */
#define MAX_VALUE_BYTES (32 * MIB)
#define NO_VALUE (-1)

/* Offsets in a function's record. Its flags and its count of data are in its last three bytes. */
enum {
	FIELD_NAME = 4,
	FIELD_FRAME_SIZES = 16,
	FIELD_FILES = 20,
	FIELD_LINES = 24,
	FIELD_RUN_COUNT = 28,
	FIELD_UNIT = 32,
};

enum {
	FLAG_IS_ROOT = 1,
	FLAG_SWITCHES_STACKS = 2,
	RUN_OF_INLINED_CALLS = 2,
	DATA_OF_INLINED_CALLS = 3,
};

/* The size of a function's record, and the shape of an inlined call's in 32-bit words. */
static const struct layout {
	size_t record_size, call_words, call_name, call_place;
} go_1_18 = { 40, 5, 3, 4 }, go_1_20 = { 44, 4, 1, 2 };

struct go_table {
	struct elf_reader *reader;
	struct go_module module;
	const struct layout *layout;
	uint8_t *bytes; /* and a NUL */
	size_t size;
};

struct function {
	const struct go_table *table;
	uint64_t start, end;
	uint64_t record; /* its offset in the table */
	size_t *budget;	 /* of value bytes */
};

/* 0 outside the table. */
static uint32_t word_at(const struct go_table *table, uint64_t offset)
{
	uint32_t word = 0;

	if (offset < table->size && table->size - offset >= sizeof(word))
		memcpy(&word, table->bytes + offset, sizeof(word));
	return word;
}

static uint8_t byte_at(const struct go_table *table, uint64_t offset)
{
	return offset < table->size ? table->bytes[offset] : 0;
}

/* NULL unless a text begins there. */
static const char *text_at(const struct go_table *table, uint64_t texts, uint32_t offset)
{
	const char *text;

	if (!byte_at(table, texts + offset) || (offset && byte_at(table, texts + offset - 1)))
		return NULL;
	text = (const char *)table->bytes + texts + offset;
	return strnlen(text, MAX_NAME_BYTES) < MAX_NAME_BYTES ? text : NULL;
}

static uint32_t field(const struct function *function, size_t offset)
{
	return word_at(function->table, function->record + offset);
}

static const char *name_of(const struct function *function)
{
	return text_at(function->table, function->table->module.head.names,
		       field(function, FIELD_NAME));
}

/* The list has a start and a record's offset for each function, and then the end of the last. */
static struct function function_number(const struct go_table *table, uint64_t number)
{
	uint64_t list = table->module.head.functions, row = list + number * 2 * sizeof(uint32_t);

	return (struct function){ table, table->module.code + word_at(table, row),
				  table->module.code + word_at(table, row + 2 * sizeof(uint32_t)),
				  .record = list + word_at(table, row + sizeof(uint32_t)) };
}

static bool find_function(const struct go_table *table, uint64_t address, struct function *found)
{
	for (uint64_t low = 0, high = table->module.head.function_count; low < high;) {
		uint64_t middle = (low + high) / 2;

		*found = function_number(table, middle);
		if (address < found->start)
			high = middle;
		else if (address >= found->end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

/* A run pairs each change of a value with the length of code for which the new value holds. */
struct run {
	const struct function *function;
	uint64_t at;  /* in the table, or 0 if there is no run */
	uint64_t end; /* of the code that has `value` */
	uint32_t value;
};

static struct run start_run(const struct function *function, uint32_t offset)
{
	return (struct run){ function, offset ? function->table->module.head.values + offset : 0,
			     function->start, (uint32_t)NO_VALUE };
}

static uint32_t take_varint(struct run *run)
{
	uint32_t number = 0;

	for (int shift = 0; shift < 32 && *run->function->budget; shift += 7) {
		uint8_t byte = byte_at(run->function->table, run->at++);

		(*run->function->budget)--;
		number |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	return 0;
}

static bool advance(struct run *run)
{
	bool is_first = run->end == run->function->start;
	uint32_t change = run->at ? take_varint(run) : 0, length;

	if (!run->at || (!change && !is_first))
		return false;
	length = take_varint(run);
	run->value += change & 1 ? ~(change >> 1) : change >> 1;
	run->end += (uint64_t)length * run->function->table->module.head.instruction_size;
	return change || length;
}

static int32_t value_at(const struct function *function, uint32_t run_offset, uint64_t address)
{
	struct run run = start_run(function, run_offset);

	while (advance(&run))
		if (address < run.end)
			return (int32_t)run.value;
	return NO_VALUE;
}

static struct source_frame place_at(const struct function *function, uint64_t address)
{
	const struct go_table *table = function->table;
	int32_t file = value_at(function, field(function, FIELD_FILES), address);
	int32_t line = value_at(function, field(function, FIELD_LINES), address);
	uint64_t row = (uint64_t)field(function, FIELD_UNIT) + (uint32_t)file;
	const char *path =
		text_at(table, table->module.head.files,
			word_at(table, table->module.head.units + row * sizeof(uint32_t)));

	if (file < 0 || line <= 0 || !path)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = strdup(path), .line = (uint32_t)line };
}

/* Gives the function that was inlined at `address`, and moves that to its call. Or NULL. */
static const char *leave_inlined(const struct function *function, uint64_t *address, bool *is_sound)
{
	const struct go_table *table = function->table;
	const struct layout *layout = table->layout;
	uint64_t runs = field(function, FIELD_RUN_COUNT), size = layout->call_words * 4;
	uint32_t call[5],
		calls = field(function, layout->record_size + (runs + DATA_OF_INLINED_CALLS) * 4);
	const char *name = NULL;
	int32_t index;

	if (runs <= RUN_OF_INLINED_CALLS)
		return NULL;
	index = value_at(function,
			 field(function, layout->record_size + RUN_OF_INLINED_CALLS * 4UL),
			 *address);
	if (index < 0)
		return NULL;
	if (table->module.function_data &&
	    elf_reader__read(table->reader,
			     table->module.function_data + calls + (uint64_t)index * size, call,
			     size) &&
	    call[layout->call_place] < function->end - function->start &&
	    function->start + call[layout->call_place] != *address)
		name = text_at(table, table->module.head.names, call[layout->call_name]);
	if (name)
		*address = function->start + call[layout->call_place];
	*is_sound = name;
	return name;
}

/* C functions that Go's own linker took in are listed too, with no frame sizes. */
static bool find_go_function(const struct go_table *table, uint64_t address, size_t *budget,
			     struct function *function)
{
	if (!table || !find_function(table, address, function))
		return false;
	function->budget = budget;
	return value_at(function, field(function, FIELD_FRAME_SIZES), address) >= 0;
}

void go_table__frames(const struct go_table *table, uint64_t address, struct source_frames *frames)
{
	size_t budget = MAX_VALUE_BYTES;
	struct source_frame *frame;
	struct function function;
	bool is_sound = true;
	const char *name;

	if (!find_go_function(table, address, &budget, &function))
		return;
	frame = source_frames__add(frames, place_at(&function, address));
	for (int i = 0; is_sound && (name = leave_inlined(&function, &address, &is_sound)); i++) {
		frame->function = strdup(name);
		frame = source_frames__add(frames, place_at(&function, address));
		is_sound = i < MAX_INLINED_CALLS;
	}
	/* The lines would be those of other functions. */
	if (!is_sound) {
		source_frames__free(frames);
		frame = source_frames__add(frames, (struct source_frame){ 0 });
	}
	name = name_of(&function);
	frame->function = name ? strdup(name) : NULL;
}

static struct unwind_rule rule_of_frame(int32_t size)
{
#if defined(__x86_64__)
	return unwind_rule__of_fixed_frame(size + 8, -8, size ? -16 : 0);
#elif defined(__aarch64__)
	return unwind_rule__of_fixed_frame(size, -size, size ? -size - 8 : 0);
#endif
}

struct unwind_rule go_table__rule(const struct go_table *table, uint64_t address)
{
	size_t budget = MAX_VALUE_BYTES;
	struct function function;
	struct unwind_rule rule;
	const char *name;
	uint8_t flags;
	int32_t size;

	if (!find_go_function(table, address, &budget, &function))
		return (struct unwind_rule){ 0 };
	size = value_at(&function, field(&function, FIELD_FRAME_SIZES), address);
	flags = byte_at(table, function.record + table->layout->record_size - 3);
	name = name_of(&function) ?: "";
	/* Signals are handled on a stack of their own, which Go flags as a root too. */
	if (strcmp(name, "runtime.sigtramp") == 0)
		return (struct unwind_rule){ .kind = RULE_OUT_OF_REACH };
	/* The scheduler starts afresh from mcall, on behalf of no goroutine. */
	if ((flags & FLAG_IS_ROOT) || strcmp(name, "runtime.mcall") == 0)
		return (struct unwind_rule){ .kind = RULE_ROOT };
	if ((flags & FLAG_SWITCHES_STACKS) || size > (int32_t)GIB)
		return (struct unwind_rule){ .kind = RULE_OUT_OF_REACH };
	rule = rule_of_frame(size);
	rule.is_signal_frame = strcmp(name, "runtime.asyncPreempt") == 0;
	return rule;
}

/* The list's ends include padding. A function's frame sizes cover just its code. */
void go_table__add_symbols(const struct go_table *table, struct symbol_table *symbols)
{
	size_t budget = MAX_TABLE_BYTES;

	for (uint64_t i = 0; table && i < table->module.head.function_count &&
			     symbols->bytes < 2 * MAX_TABLE_BYTES && budget;
	     i++) {
		struct function function = function_number(table, i);
		struct symbol symbol = { .address = function.start, .name = name_of(&function) };
		struct run run = start_run(&function, field(&function, FIELD_FRAME_SIZES));

		function.budget = &budget;
		while (advance(&run) && run.end <= function.end)
			symbol.size = run.end - function.start;
		if (symbol.name && symbol.size)
			symbol_table__add(symbols, symbol, strlen(symbol.name));
	}
}

struct go_table *go_table__create(struct elf_reader *reader)
{
	struct go_table *table;
	struct go_module module;

	if (!go_module__find(reader, &module) ||
	    module.head.function_count > module.table.sh_size / go_1_18.record_size)
		return NULL;
	table = malloc(sizeof(*table));
	if (!table)
		return NULL;
	*table = (struct go_table){ reader, module,
				    module.head.magic == GO_1_18_MAGIC ? &go_1_18 : &go_1_20,
				    elf_reader__load(reader, &module.table, MAX_TABLE_BYTES),
				    module.table.sh_size };
	if (table->bytes)
		return table;
	free(table);
	return NULL;
}

void go_table__destroy(struct go_table *table)
{
	if (table)
		free(table->bytes);
	free(table);
}

size_t go_table__memory(const struct go_table *table)
{
	return table ? table->size : 0;
}
