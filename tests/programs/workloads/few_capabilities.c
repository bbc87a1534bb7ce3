/* Runs a command as root, with only the capabilities that weft's manual asks for. */
#include <err.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: few_capabilities COMMAND...");
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
		if (capability != CAP_BPF && capability != CAP_PERFMON &&
		    capability != CAP_SYS_RESOURCE && prctl(PR_CAPBSET_DROP, capability))
			err(1, "cannot drop capability %d", capability);
	execvp(argv[1], argv + 1);
	err(1, "cannot run %s", argv[1]);
}
