/* Parks threads below inlined methods, templates and functions that are private to the file. */
#include <cstdio>
#include <thread>
#include <unistd.h>

#define INLINED inline __attribute__((always_inline))

static volatile int steps;

namespace
{
INLINED void park()
{
	while (steps >= 0)
		pause();
}
} // namespace

namespace shop
{
static INLINED void queue()
{
	park();
	steps = 1;
}

template <class Item> struct Cart {
	INLINED void wait()
	{
		queue();
		steps = 2;
	}

	__attribute__((noinline)) void pay()
	{
		wait();
		steps = 3;
	}
};

INLINED void visit()
{
	Cart<int>().pay();
	steps = 4;
}
} // namespace shop

int main()
{
	std::thread worker(shop::visit);

	std::puts("ready");
	std::fflush(stdout);
	shop::visit();
	worker.join();
}
