#include "base/rank.h"

#include <string.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

/* The first that is set wins, since mpirun inside a Slurm job passes SLURM_PROCID on. */
static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
					 "MV2_COMM_WORLD_RANK", "SLURM_PROCID" };

static struct rank parse(const char *text)
{
	uint64_t number;

	if (!text || units__parse_count(text, &number) || number >= INT32_MAX)
		return (struct rank){ 0 };
	return (struct rank){ true, (uint32_t)number };
}

struct rank rank__own(void)
{
	struct rank rank = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(variables) && !rank.is_known; i++)
		rank = parse(getenv(variables[i]));
	return rank;
}

struct rank rank__of_process(uint32_t pid)
{
	AUTO_FCLOSE FILE *environment = fopen(proc__path(pid, "environ").text, "re");
	size_t capacity = 0, best = ARRAY_SIZE(variables);
	AUTO_FREE char *entry = NULL;
	struct rank rank = { 0 };

	while (environment && getdelim(&entry, &capacity, '\0', environment) > 0) {
		char *value = entry;

		strsep(&value, "=");
		for (size_t i = 0; i < best; i++) {
			if (strcmp(entry, variables[i]) == 0 && parse(value).is_known) {
				rank = parse(value);
				best = i;
			}
		}
	}
	return rank;
}

bool rank__is_launcher(const char *name)
{
	static const char *const launchers[] = { "mpirun",	    "mpiexec",	"orterun",
						 "orted",	    "prterun",	"prted",
						 "hydra_pmi_proxy", "mpispawn", "slurmstepd" };

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (text__starts_with(name, launchers[i]))
			return true;
	return false;
}
