/* Option values, USDT argument lists, names for the terminal, and requests to `weft open`. */
#include <string.h>

#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/open/request.h"
#include "commands/options.h"
#include "commands/record/triggers.h"
#include "formats/json/records.h"
#include "formats/perfetto/codec.h"
#include "fuzz.h"
#include "live/probes/registers.h"
#include "live/probes/spec.h"
#include "live/syscalls/selection.h"

static void check_cleaning(const char *text)
{
	size_t size = text__clean_size(text);
	AUTO_FREE char *clean = malloc(size);

	if (text__clean_into(clean, size, text) != size - 1 || text__clean_size(clean) != size)
		abort();
	text__print(NULL, text, 10);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	AUTO_VECTOR struct u32_vector pids = { 0 };
	struct syscall_selection selection = { 0 };
	struct compression compression;
	struct request request;
	struct trigger trigger;
	struct probe_spec spec;
	struct probe_arg arg;
	char path[PATH_MAX];
	uint64_t value;
	int64_t scaled;

	units__parse_time(text, &value);
	units__parse_size(text, &value);
	units__parse_count(text, &value);
	json_number__scale(text, 1000000000, &scaled);
	options__pids(text, &pids);
	compression__parse(text, &compression);
	syscall_selection__parse(&selection, text);
	trigger__parse(text, &trigger);
	output__expand(text, path);
	probe_spec__parse(text, false, &spec);
	probe_spec__parse(text, true, &spec);
	for (unsigned int i = 1; i <= MIN(registers__count_usdt_args(text), MAX_PROBE_ARGS); i++)
		registers__usdt_arg(text, i, &arg);
	if (request__parse(text, &request))
		request__is_for_loopback(&request);
	check_cleaning(text);
	return 0;
}
