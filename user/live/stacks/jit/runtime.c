#include "live/stacks/jit/runtime.h"

#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

/* Fewer say nothing about how the runtime was started. */
#define MIN_UNKNOWN_FRAMES 10

static const struct {
	const char *pattern;
	enum jit_runtime runtime;
} cores[] = {
	{ "libjvm.so", RUNTIME_JVM },	     { "node", RUNTIME_NODE },
	{ "nodejs", RUNTIME_NODE },	     { "libnode.so*", RUNTIME_NODE },
	{ "libcoreclr.so", RUNTIME_DOTNET },
};

static const struct {
	const char *language, *remedy;
} advice[JIT_RUNTIMES] = {
	[RUNTIME_JVM] = { "Java",
			  "start the JVM with -XX:+PreserveFramePointer, and run `jcmd PID "
			  "Compiler.perfmap` while recording; if it exits in the recording's "
			  "one file, -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
			  "can replace jcmd" },
	[RUNTIME_NODE] = { "JavaScript",
			   "start node with --perf-basic-prof (or --perf-prof) and "
			   "--interpreted-frames-native-stack, which NODE_OPTIONS can hold" },
	[RUNTIME_DOTNET] = { ".NET", "start the program with DOTNET_PerfMapEnabled=1" },
};

enum jit_runtime jit_runtime__of_file(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		if (fnmatch(cores[i].pattern, basename(path), 0) == 0)
			return cores[i].runtime;
	return RUNTIME_OTHER;
}

void jit_runtime__advise(enum jit_runtime runtime, struct jit_tally tally)
{
	if (runtime == RUNTIME_OTHER || tally.unknown < MIN_UNKNOWN_FRAMES ||
	    tally.unknown <= tally.named)
		return;
	log__print("%d%% of the %s frames have no name; %s",
		   (int)(100 * tally.unknown / (tally.unknown + tally.named)),
		   advice[runtime].language, advice[runtime].remedy);
}
