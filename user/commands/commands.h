#pragma once

#include "commands/options.h"

extern const struct cli_command record_command;
extern const struct cli_command stuck_command;
extern const struct cli_command mark_command;
extern const struct cli_command report_command;
extern const struct cli_command why_command;
extern const struct cli_command print_command;
extern const struct cli_command compare_command;
extern const struct cli_command convert_command;
extern const struct cli_command merge_command;
extern const struct cli_command open_command;
extern const struct cli_command probes_command;
extern const struct cli_command doctor_command;
