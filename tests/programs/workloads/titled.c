/* `titled WAY` forks a child that writes a title over its arguments, well or badly. */
#include "workload.h"

static void set_title(const char *way, char *start, size_t room, size_t with_environment)
{
	static const char title[] =
		"titled: a worker whose title is longer than its arguments were";

	if (strcmp(way, "padded") == 0) {
		memset(start, 0, with_environment);
		snprintf(start, with_environment, "%s", title);
	} else if (strcmp(way, "unended") == 0) {
		memset(start, 'x', room);
	} else if (strcmp(way, "overrun") == 0) {
		memset(start, 'x', room + strlen("SECRET="));
	} else {
		snprintf(start, room, "a \033[2Jb");
	}
}

static size_t room_until(char *start, char **words)
{
	while (words[1])
		words++;
	return (size_t)(*words + strlen(*words) + 1 - start);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2 && environ[0]);
	if (fork())
		return wait(NULL) < 0;
	set_title(argv[1], argv[0], room_until(argv[0], argv), room_until(argv[0], environ));
	wait_for_go();
	usleep(700000);
	return 0;
}
