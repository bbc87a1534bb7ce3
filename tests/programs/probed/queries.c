/* Calls one function with several arguments. It takes a millisecond for each row. */
#include <unistd.h>

__attribute__((noinline, weak)) int scan(int rows, const char *table)
{
	usleep((useconds_t)rows * 1000);
	return rows + (table[0] != 0);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return scan(600, argv[1]) < 0;
	for (int i = 0; i < 12; i++)
		scan(1, "small");
	scan(600, "users");
	scan(100, "odd\033[2J");
	return 0;
}
