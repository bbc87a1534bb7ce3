/* The name under which a function appears in a stack. */
#pragma once

/*
 * Demangles a symbol, and drops the suffix that a compiler gave its copy of a function. The result
 * is for the caller to free.
 */
char *frame_name__of_symbol(const char *symbol);
