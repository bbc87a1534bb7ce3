/* What a process is called in a report. */
#pragma once

#include "model/event.h"

#define CMDLINE_SIZE 1024

void program__name(const struct process_info *info, char name[THREAD_NAME_SIZE]);

/* Its words with spaces between, cut to fit. */
void program__command_line(const struct process_info *info, char cmdline[CMDLINE_SIZE]);
