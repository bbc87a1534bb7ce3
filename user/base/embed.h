#pragma once

/* Declares a string that holds a file of the source tree. The Makefile has to know of it too. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a name is being declared */
#define EMBED(symbol, path)                                                \
	extern const char symbol[];                                        \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection")
/* NOLINTEND(bugprone-macro-parentheses) */
