#include "report/phrases.h"

const char *const part_phrases[PARTS] = {
	"running",
	"waiting for a CPU",
	"waiting for input",
	"waiting for output",
	"waiting for a lock",
	"waiting for a child",
	"sleeping",
	"other",
};
