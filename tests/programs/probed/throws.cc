#include <cstdio>
#include <stdexcept>

namespace shop
{
__attribute__((noinline)) int checkout(int item)
{
	if (item % 2 == 0)
		throw std::runtime_error("out of stock");
	return item;
}
} // namespace shop

int main(int argc, char **)
{
	int caught = 0;

	for (int item = 0; item < 100 * argc; item++) {
		try {
			std::printf("%.0d", shop::checkout(item) / 1000);
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
}
