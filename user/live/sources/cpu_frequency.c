#include "base/io.h"
#include "base/util.h"
#include "live/sources/source.h"

#define CPUFREQ_FOLDER "/sys/devices/system/cpu/cpu%u/cpufreq"

static bool has_driver(void)
{
	char path[80];

	snprintf(path, sizeof(path), CPUFREQ_FOLDER, 0U);
	return access(path, F_OK) == 0;
}

static int64_t read_khz(uint32_t cpu)
{
	char path[80], text[32];

	snprintf(path, sizeof(path), CPUFREQ_FOLDER "/scaling_cur_freq", cpu);
	return io__read_file(path, text, sizeof(text)) > 0 ? strtoll(text, NULL, 10) : 0;
}

const struct source cpu_frequency_source = {
	.comes_with_node = true,
	.tracepoint = "cpu_frequency",
	.is_present = has_driver,
	.feature = "CPU frequency, for -a",
	.advice = "there is no cpufreq driver, as is usual in a virtual machine",
	.programs = { { .name = "on_cpu_frequency" } },
	.loss = LOSS_SCHED,
	.kinds = { { .track = "frequency", .owner = OWNER_CPU, .read_value = read_khz } },
};
