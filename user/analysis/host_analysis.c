#include "analysis/host_analysis.h"

#include <errno.h>

#include "base/log.h"

void host_analysis__check(struct host_analysis *analysis, int error)
{
	if (error && !analysis->error)
		analysis->error = error == -ENOMEM ? log__out_of_memory() : error;
}
