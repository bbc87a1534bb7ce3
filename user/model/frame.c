#include "model/frame.h"

#include <string.h>

#include "base/short_name.h"
#include "base/text.h"
#include "base/util.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

const char *const language_names[FRAME_LANGUAGES] = { "native", "python", "jit" };

static bool starts_with_any(const char *text, const char *const *starts)
{
	for (; *starts; starts++)
		if (text__starts_with(text, *starts))
			return true;
	return false;
}

static bool is_any(const char *text, const char *const *choices)
{
	for (; *choices; choices++)
		if (strcmp(text, *choices) == 0)
			return true;
	return false;
}

static bool contains_any(const char *text, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}

static const char *file_of(const struct stack_frame *frame)
{
	return frame->file ? frame->file->text : "";
}

/* Such a helper says less than the function that it has become part of. */
static bool is_inlined_from_header(const struct stack_frame *frame)
{
	const char *ending = frame->is_inlined ? strrchr(file_of(frame), '.') : NULL;

	return ending && ending[1] == 'h';
}

static bool is_system_code(const struct stack_frame *frame)
{
	const char *const *modules =
		LIST("[", "libc.so", "libc-", "libm.so", "libm-", "libpthread", "librt.", "libdl.",
		     "ld-", "libstdc++", "libc++", "libgcc_s", "libstd-");
	const char *const *names =
		LIST("__", "_start", "_IO_",
		     "std::", "<std::", "core::", "<core::", "alloc::", "<alloc::", "runtime.",
		     "runtime/", "internal/", "syscall.", "sync.", "time.", "os.", "io.", "bufio.",
		     "net.");

	return starts_with_any(basename(frame->module->text), modules) ||
	       starts_with_any(frame->function->text, names) ||
	       contains_any(file_of(frame), LIST("/usr/include/", "/include/c++/", "/rustc/"));
}

static bool is_engine(const struct stack_frame *frame)
{
	const char *module = basename(frame->module->text);

	return is_any(module, LIST("node", "nodejs", "java", "python")) ||
	       starts_with_any(module, LIST("python3", "libpython", "libjvm.", "libjli.",
					    "libjava.", "libnode.", "libuv.", "libgomp", "libomp"));
}

static enum frame_standing of_native(const struct stack_frame *frame)
{
	const char *name = frame->function->text;

	if (strcmp(name, TRUNCATED_FRAME) == 0)
		return STANDING_SCHEDULER;
	if (strcmp(frame->module->text, KERNEL_MODULE) == 0)
		return contains_any(name, LIST("schedule", "wake", "futex", "finish_task_switch",
					       "mm_release", "_trace", "bpf_"))
			       ? STANDING_SCHEDULER
			       : STANDING_KERNEL;
	if (is_inlined_from_header(frame))
		return STANDING_SYSTEM;
	/* It may be generated code, whose time is not that of the engine's stub around it. */
	if (is_engine(frame) || strcmp(name, UNKNOWN_FRAME) == 0)
		return STANDING_ENGINE;
	return is_system_code(frame) ? STANDING_SYSTEM : STANDING_NATIVE;
}

static enum frame_standing of_python(const struct stack_frame *frame)
{
	const char *name = frame->function->text, *file = file_of(frame);
	const char *const *waits =
		LIST("wait", "_wait", "_try_wait", "_wait_for_tstate_lock", "join", "acquire",
		     "__enter__", "get", "result", "select", "_run_once", "poll", "_poll", "recv",
		     "_recv", "recv_bytes", "_recv_bytes", "readinto", "accept");

	if (strcmp(name, "_bootstrap") == 0 && (!*file || strstr(file, "/multiprocessing/")))
		return STANDING_FORK;
	/* A comprehension is a part of the function around it. */
	if (is_any(name, LIST("<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>")))
		return STANDING_SCRIPT_RUNTIME;
	/* Under --no-cmdline only names are left to tell the standard library's waits by. */
	if (!*file)
		return is_any(name, waits) ? STANDING_SCRIPT_RUNTIME : STANDING_SCRIPT;
	if (contains_any(file, LIST("/site-packages/", "/dist-packages/")))
		return STANDING_SCRIPT_PACKAGE;
	if (contains_any(file, LIST("/lib/python3", "/lib64/python3", "<frozen ")))
		return STANDING_SCRIPT_RUNTIME;
	/* The few lines that pip puts into bin/ only call a package. */
	if (strstr(file, "/bin/") && !strstr(file, ".py") && strcmp(name, "<module>") == 0)
		return STANDING_SCRIPT_RUNTIME;
	return STANDING_SCRIPT;
}

/* The runtime's stubs are native frames. */
static enum frame_standing of_jit(const struct stack_frame *frame)
{
	const char *const *packages = LIST("java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.",
					   "kotlin.", "Ljava/", "Ljdk/", "Lsun/");
	const char *file = file_of(frame);

	if (starts_with_any(file, LIST("node:")) ||
	    starts_with_any(frame->function->text, packages))
		return STANDING_SCRIPT_RUNTIME;
	return strstr(file, "/node_modules/") ? STANDING_SCRIPT_PACKAGE : STANDING_SCRIPT;
}

enum frame_standing frame__standing(const struct stack_frame *frame)
{
	if (frame->language == LANGUAGE_PYTHON)
		return of_python(frame);
	return frame->language == LANGUAGE_JIT ? of_jit(frame) : of_native(frame);
}

uint32_t standings__choose(const uint8_t *standings, uint32_t depth)
{
	uint32_t best = depth - 1;

	for (uint32_t i = depth; i-- && standings[i] != STANDING_FORK;)
		if (standings[i] > standings[best])
			best = i;
	return best;
}

uint32_t frames__choose(const struct stack_frame *frames, uint32_t depth)
{
	uint8_t standings[MAX_STACK_DEPTH] = { 0 };

	for (uint32_t i = 0; i < depth; i++)
		standings[i] = (uint8_t)frame__standing(&frames[i]);
	return standings__choose(standings, depth);
}

uint64_t frame__function_key(const struct stack_frame *frame)
{
	uint64_t file = frame->file ? frame->file->id + 1ULL : 0;

	return (file * MAX_NAMES + frame->module->id) * MAX_NAMES + frame__title(frame)->id;
}

struct frame_text frame__place(const struct stack_frame *frame)
{
	const char *name = basename((frame->file ? frame->file : frame->module)->text);
	struct frame_text place;

	if (frame->file && frame->line)
		snprintf(place.text, sizeof(place.text), "%s:%u", name, frame->line);
	else
		snprintf(place.text, sizeof(place.text), "%s", name);
	return place;
}

struct frame_text frame__describe(const struct stack_frame *frame)
{
	const char *name = frame->function->text;
	struct frame_text words;

	if (frame->file)
		snprintf(words.text, sizeof(words.text), "%s (%.*s)", name, MAX_NAME_LENGTH + 11,
			 frame__place(frame).text);
	else
		snprintf(words.text, sizeof(words.text), "%s", name);
	return words;
}

struct frame_text frame__short_name(const struct name *function, size_t capacity)
{
	struct frame_text name;

	snprintf(name.text, sizeof(name.text), "%s", function->text);
	short_name__fit(name.text, capacity);
	return name;
}

struct frame_text frame__label(const struct stack_frame *frame)
{
	struct frame_text label;

	if (frame->language == LANGUAGE_PYTHON)
		return frame__describe(frame);
	snprintf(label.text, sizeof(label.text), "%s", frame->function->text);
	return label;
}
