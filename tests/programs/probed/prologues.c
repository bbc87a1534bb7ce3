/*
 * Functions whose entry probe may move past their first instruction, and ones where it must not.
 * Each is called with the numbers up to CALLS, and gives its number plus 1.
 */
#include <setjmp.h>
#include <signal.h>

#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))
#define CALLS 20

typedef long function(long number, const char *text, size_t size);

static char copy[64];
static volatile size_t text_size = sizeof("text");
static volatile long sink;
static sigjmp_buf after_fault;

PROBED long copies(long number, const char *text, size_t size)
{
	memcpy(copy, text, size);
	return sink = number + 1;
}

PROBED long copies_to_its_stack(long number, const char *text, size_t size)
{
	char local[64];

	memcpy(local, text, size);
	return sink = number + local[0] / 't';
}

PROBED long may_copy(long number, const char *text, size_t size)
{
	if (number % 2)
		return number + 1;
	memcpy(copy, text, size);
	return sink = number + 1;
}

#ifdef __x86_64__

#define FUNCTION(name, code)                                                                    \
	function name;                                                                          \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": endbr64;" code \
		"; .size " #name ", . - " #name)

FUNCTION(overwrites, "lea 1(%rdi), %rdi; push %rbx; mov %rdi, %rax; pop %rbx; ret");
FUNCTION(lowers, "sub $40, %rsp; test %rdi, %rdi; js 1f; lea 1(%rdi), %rax; 1: add $40, %rsp; ret");
FUNCTION(loops, "mov $3, %ecx; 1: push %rbx; pop %rbx; dec %ecx; jnz 1b; lea 1(%rdi), %rax; ret");
FUNCTION(computes, "mov $3, %ecx; 1: push %rbx; pop %rbx; dec %ecx; jz 2f;"
		   "mov 3f(%rip), %r8; jmp *%r8; 2: lea 1(%rdi), %rax; ret;"
		   ".pushsection .data; 3: .quad 1b; .popsection");
FUNCTION(shares, ".Lshared: push %rbx; lea 1(%rdi), %rax; pop %rbx; ret");
FUNCTION(borrows, "jmp .Lshared");
FUNCTION(loads, "movzbl (%rsi), %eax; push %rbx; lea 1(%rdi), %rax; pop %rbx; ret");

static function *const handwritten[] = { overwrites, lowers, loops, computes, shares, borrows };

static void on_fault(int number)
{
	siglongjmp(after_fault, number);
}

static void run_handwritten(long number)
{
	for (size_t i = 0; i < sizeof(handwritten) / sizeof(*handwritten); i++)
		CHECK(handwritten[i](number, "text", text_size) == number + 1);
	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(after_fault, 1))
		loads(number, number % 2 ? NULL : "text", text_size);
}

#else
#define run_handwritten(number) (void)after_fault
#endif

int main(int argc, char **argv)
{
	static function *volatile compiled[] = { copies, copies_to_its_stack, may_copy };

	if (argc > 1 && strcmp(argv[1], "wait") == 0)
		wait_for_go();
	for (long number = 0; number < CALLS; number++) {
		for (size_t i = 0; i < sizeof(compiled) / sizeof(*compiled); i++)
			CHECK(compiled[i](number, "text", text_size) == number + 1);
		run_handwritten(number);
	}
	say("finished\n");
	return 0;
}
