/* `brood COUNT [wait]`: child N is named "childN", makes N % 7 calls and exits at once. */
#include "workload.h"

int main(int argc, char **argv)
{
	if (argc > 2)
		wait_for_go();
	for (long i = 0; i < number_arg(argc, argv, 1); i++) {
		char name[32];

		if (fork() == 0) {
			snprintf(name, sizeof(name), "child%ld", i);
			prctl(PR_SET_NAME, name);
			call_getppid(i % 7);
			_exit(0);
		}
		wait(NULL);
	}
	if (argc > 2)
		wait_for_go();
	return 0;
}
