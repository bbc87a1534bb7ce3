/* Instruction sequences, each in an ELF file of its own. */
#include <sys/mman.h>
#include <sys/user.h>

#include "base/io.h"
#include "base/proc.h"
#include "live/probes/cost.h"
#include "live/probes/harmless_functions.h"
#include "live/probes/prologue.h"
#include "unit.h"

static void only_whole_names_are_harmless(void **state)
{
	static const char *const others[] = {
		"",	  "mem",    "cpy",     "memcpy memmem", "qsort",
		"malloc", "strdup", "longjmp", "__longjmp_chk", "__printf_chk"
	};

	(void)state;
	assert_true(harmless_functions__include("bcmp") && harmless_functions__include("memcpy") &&
		    harmless_functions__include("abort"));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_false(harmless_functions__include(others[i]));
}

#ifdef __x86_64__

#define CODE(text) ((struct code){ text, sizeof(text) - 1 })
#define BIT(name) REGISTER_BIT(offsetof(struct user_regs_struct, name))

#define ENDBR "\xf3\x0f\x1e\xfa"
#define PUSH "\x53"
#define POP_RET "\x5b\xc3"
#define SUB_40 "\x48\x83\xec\x28"
#define ZERO_EDI "\x31\xff"
#define BRANCH_TO_NEXT "\x74\x00"

#define FUNCTION_AT 0x1000
#define NEIGHBOUR_AT (FUNCTION_AT + 0x40)
#define BLOCK_END 0x40000 /* of the first that the search for jumps reads */
#define FILE_SIZE (BLOCK_END + 0x100)

struct code {
	const char *bytes;
	size_t size;
};

struct scene {
	struct code function, neighbour;
	uint64_t far_jump_at, far_jump_to; /* or 0 */
	uint64_t second_entry;		   /* or 0 */
	const char *name;
	struct probe_conditions conditions;
	enum probe_method method;
	uint64_t recorded;
};

static struct binary *build(const struct scene *scene)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	};
	const Elf64_Phdr segment = { .p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = FILE_SIZE };
	const struct symbol symbols[] = {
		{ FUNCTION_AT, scene->function.size, scene->name ?: "f", false },
		{ NEIGHBOUR_AT, scene->neighbour.size, "neighbour", false },
		{ scene->second_entry, scene->second_entry ? 1 : 0, "second", false },
	};
	int32_t distance = (int32_t)(scene->far_jump_to - scene->far_jump_at - 6);
	AUTO_CLOSE int fd = memfd_create("code", 0);
	static uint8_t file[FILE_SIZE];
	struct binary *binary;

	memset(file, 0xcc, sizeof(file));
	memcpy(file, &header, sizeof(header));
	memcpy(file + sizeof(header), &segment, sizeof(segment));
	memcpy(file + FUNCTION_AT, scene->function.bytes, scene->function.size);
	memcpy(file + NEIGHBOUR_AT, scene->neighbour.bytes ?: "", scene->neighbour.size);
	if (scene->far_jump_at) {
		memcpy(file + scene->far_jump_at, (uint8_t[]){ 0x0f, 0x85 }, 2);
		memcpy(file + scene->far_jump_at + 2, &distance, sizeof(distance));
	}
	assert_int_equal(io__write_all(fd, file, sizeof(file)), 0);
	assert_int_equal(binary__open(proc__fd_path(fd).text, "/nowhere/code", "", &binary), 0);
	binary__symbols(binary);
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].size)
			symbol_table__add(&binary->symbols, symbols[i], strlen(symbols[i].name));
	symbol_table__sort(&binary->symbols);
	return binary;
}

static struct late_entry find(struct scene scene)
{
	struct binary *binary = build(&scene);
	struct jump_targets jumps = jump_targets__of(binary);
	struct late_entry late = late_entry__find(&scene.conditions, &jumps,
						  symbol_table__find(&binary->symbols, FUNCTION_AT),
						  scene.method, scene.recorded);

	jump_targets__free(&jumps);
	binary__close(binary);
	return late;
}

#define DISTANCE(text, ...) find((struct scene){ .function = CODE(text), __VA_ARGS__ }).distance

static struct prologue measure(struct code code)
{
	return prologue__measure((const uint8_t *)code.bytes, code.size);
}

static void a_prologue_ends_at_whatever_may_fault_or_be_seen(void **state)
{
	const struct code enders[] = {
		CODE("\x8b\x07"),			      /* mov (%rdi),%eax */
		CODE("\x48\x89\x7c\x24\xf8"),		      /* mov %rdi,-8(%rsp) */
		CODE("\x83\x3d\x00\x00\x00\x00\x00"),	      /* cmpl $0,0(%rip) */
		CODE("\x64\x48\x8b\x04\x25\x28\x00\x00\x00"), /* mov %fs:0x28,%rax */
		CODE("\x8e\xd8"),			      /* mov %eax,%ds */
		CODE("\x0f\x20\xc0"),			      /* mov %cr0,%rax */
		CODE("\xf7\xf6"),			      /* div %esi */
		CODE("\x48\x87\xfe"),			      /* xchg %rdi,%rsi */
		CODE("\x41\x90"),			      /* xchg %eax,%r8d */
		CODE("\xb6\x01"),			      /* mov $1,%dh */
		CODE("\x0f\x05"),			      /* syscall */
		CODE("\x48\x83\xe4\xf0"),		      /* and $-16,%rsp */
		CODE("\x48\x29\xc4"),			      /* sub %rax,%rsp */
		CODE("\x48\x83\xc4\x08"),		      /* add $8,%rsp */
		CODE("\x83\xec\x08"),			      /* sub $8,%esp */
		CODE("\x48\x89\xfc"),			      /* mov %rdi,%rsp */
		CODE("\x90"),				      /* nop */
		CODE(PUSH),
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(enders); i++)
		assert_int_equal(measure(enders[i]).length, 0);
}

static void a_prologue_tells_what_it_changes(void **state)
{
	struct code code = CODE(ENDBR SUB_40 "\x48\x83\xc4\x80"	    /* add $-128,%rsp */
					     "\x0f\x1f\x44\x00\x00" /* nopl 0(%rax,%rax) */
					     "\x41\xb0\x01"	    /* mov $1,%r8b */
					     "\x48\x8d\x77\x08"	    /* lea 8(%rdi),%rsi */
					     "\x66\x48\x0f\x7e\xc1" /* movq %xmm0,%rcx */
					     "\x66\x0f\xef\xc0"	    /* pxor %xmm0,%xmm0 */
					     "\x48\x85\xd2" /* test %rdx,%rdx */);
	struct prologue prologue = measure(code);

	(void)state;
	assert_int_equal(prologue.length, code.size);
	assert_int_equal(prologue.frame_size, 40 + 128);
	assert_int_equal(prologue.written_registers, BIT(r8) | BIT(rsi) | BIT(rcx));
}

static void an_entry_moves_only_to_what_is_emulated(void **state)
{
	(void)state;
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET), 4);
	assert_int_equal(DISTANCE(ENDBR "\x41\x54\x41\x5c\xc3"), 4); /* push %r12 */
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI BRANCH_TO_NEXT "\xc3"), 6);
	assert_int_equal(DISTANCE(PUSH POP_RET), 0);
	assert_int_equal(DISTANCE(ENDBR "\xc3"), 0);
	assert_int_equal(DISTANCE(ENDBR "\x6a\x01" POP_RET), 0); /* push $1 */
	assert_int_equal(DISTANCE(ENDBR "\xff\xd7\xc3"), 0);	 /* call *%rdi */
	assert_int_equal(DISTANCE(ENDBR), 0);
}

static void what_is_recorded_must_be_unchanged(void **state)
{
	struct scene lowers = { .function = CODE(ENDBR SUB_40 BRANCH_TO_NEXT "\xc3"),
				.method = BY_EXIT_INSTRUCTIONS };

	(void)state;
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH POP_RET, .recorded = BIT(rsi)), 6);
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH POP_RET, .recorded = BIT(rdi)), 0);
	assert_int_equal(find(lowers).distance, 8);
	assert_int_equal(find(lowers).frame_size, 40);
	lowers.method = BY_RETURN_PROBE;
	assert_int_equal(find(lowers).distance, 0);
}

static void nothing_may_jump_past_the_start(void **state)
{
	(void)state;
	/* jne to the start, to the second instruction, to the site, and past it */
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH "\x75\xf7" POP_RET), 6);
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH "\x75\xfb" POP_RET), 0);
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH "\x75\xfd" POP_RET), 0);
	assert_int_equal(DISTANCE(ENDBR ZERO_EDI PUSH "\x75\xfe" POP_RET), 6);
	/* jmp *%rax, jmp *0(,%rax,8), and jmp *0(%rip) */
	assert_int_equal(DISTANCE(ENDBR PUSH "\xff\xe0"), 0);
	assert_int_equal(DISTANCE(ENDBR PUSH "\xff\x24\xc5\x00\x00\x00\x00"), 0);
	assert_int_equal(DISTANCE(ENDBR PUSH "\xff\x25\x00\x00\x00\x00"), 4);
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .second_entry = FUNCTION_AT + 4), 0);
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .name = "f.cold"), 0);
}

static void other_functions_may_not_jump_there_either(void **state)
{
	(void)state;
	/* A short jmp to the site, the same bytes as a constant, and a lea of the site */
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .neighbour = CODE("\x90\xeb\xc1")), 0);
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .neighbour = CODE("\xb8\xeb\xc1\0\0\xc3")),
			 4);
	assert_int_equal(
		DISTANCE(ENDBR PUSH POP_RET, .neighbour = CODE("\x48\x8d\x05\xbd\xff\xff\xff")), 0);
	for (uint64_t at = BLOCK_END - 8; at < BLOCK_END + 8; at++) {
		assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .far_jump_at = at,
					  .far_jump_to = FUNCTION_AT + 4),
				 0);
		assert_int_equal(
			DISTANCE(ENDBR PUSH POP_RET, .far_jump_at = at, .far_jump_to = FUNCTION_AT),
			4);
	}
}

static void some_sites_depend_on_the_conditions(void **state)
{
	struct scene calls = { .function = CODE(ENDBR "\xe8\x00\x01\x00\x00\xc3") };
	struct scene leaves = { .function = CODE(ENDBR "\xe9\x00\x01\x00\x00"),
				.method = BY_RETURN_PROBE };

	(void)state;
	assert_int_equal(find(calls).distance, 4);
	calls.conditions.may_have_shadow_stacks = true;
	assert_int_equal(find(calls).distance, 0);
	assert_int_equal(find(leaves).distance, 4);
	leaves.method = BY_EXIT_INSTRUCTIONS;
	assert_int_equal(find(leaves).distance, 0);
	assert_int_equal(DISTANCE(ENDBR PUSH POP_RET, .conditions.samples_stacks = true), 0);
	assert_int_equal(DISTANCE(ENDBR BRANCH_TO_NEXT "\xc3", .conditions.samples_stacks = true),
			 4);
}

static unsigned int steps_of(struct code code, bool allows_return_probes)
{
	struct binary *binary = build(&(struct scene){ .function = code });
	struct probe_conditions conditions = { .targets_keep_their_stacks = allows_return_probes,
					       .return_probes_pass_seccomp = true };
	struct jump_targets jumps = jump_targets__of(binary);
	struct imports imports = imports__of(binary);
	struct probe_cost cost = probe_cost__estimate(
		&conditions, &imports, &jumps, symbol_table__find(&binary->symbols, FUNCTION_AT));

	imports__free(&imports);
	jump_targets__free(&jumps);
	binary__close(binary);
	return cost.steps;
}

static void a_cost_counts_the_steps_of_a_call(void **state)
{
	(void)state;
	assert_int_equal(steps_of(CODE(ENDBR PUSH POP_RET), true), 0);
	assert_int_equal(steps_of(CODE(ENDBR PUSH POP_RET), false), 1);
	assert_int_equal(steps_of(CODE(ENDBR "\xc3"), true), 1);
	assert_int_equal(steps_of(CODE(ENDBR "\xc3"), false), 2);
	assert_int_equal(steps_of(CODE("\xc3"), false), 1);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_whole_names_are_harmless),
#ifdef __x86_64__
		cmocka_unit_test(a_prologue_ends_at_whatever_may_fault_or_be_seen),
		cmocka_unit_test(a_prologue_tells_what_it_changes),
		cmocka_unit_test(an_entry_moves_only_to_what_is_emulated),
		cmocka_unit_test(what_is_recorded_must_be_unchanged),
		cmocka_unit_test(nothing_may_jump_past_the_start),
		cmocka_unit_test(other_functions_may_not_jump_there_either),
		cmocka_unit_test(some_sites_depend_on_the_conditions),
		cmocka_unit_test(a_cost_counts_the_steps_of_a_call),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
