/* `burst getppid|write COUNT [wait]` makes calls back to back. */
#include "workload.h"

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 2);
	int null = open("/dev/null", O_WRONLY);

	if (argc > 3)
		wait_for_go();
	if (strcmp(argv[1], "getppid") == 0)
		call_getppid(count);
	else
		while (count--)
			CHECK(pwrite(null, "x", 1, 0) == 1);
	if (argc > 3)
		wait_for_go();
	return 0;
}
