/* The scene on standard output. These give 0, or an error that they have printed. */
#pragma once

#include "commands/stuck/scene.h"

int answer__print_text(const struct scene *scene);
int answer__print_json(const struct scene *scene);
