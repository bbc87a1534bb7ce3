/* The short texts that tell rows apart, such as "cc1plus parser.cpp" and "postgres: walwriter". */
#pragma once

#include "model/event.h"

/* It holds any bytes but NUL. */
struct label {
	char text[THREAD_NAME_SIZE];
};

/* The title that it gave itself, or else its program with the file that it works on, if any. */
struct label label__of_process(const struct process_info *info);

/* A thread that has no name of its own goes by its process's label. `program` may be NULL. */
struct label label__of_thread(const char *name, const char *program, const struct label *process);
