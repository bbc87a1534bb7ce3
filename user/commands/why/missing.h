#pragma once

#include "analysis/path/survey.h"

/* Says why a question has found no subject, with the names that the trace has. Gives the error. */
int missing_subject__report(struct path_survey *survey, const char *path);
