#include "model/frame.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/util.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

const char *const language_names[FRAME_LANGUAGES] = { "native", "python", "jit" };

static bool starts_with_any(const char *text, const char *const *starts)
{
	for (; *starts; starts++)
		if (strncmp(text, *starts, strlen(*starts)) == 0)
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
		     "ld-", "libstdc++", "libc++", "libgcc_s", "libgomp", "libomp", "libstd-");
	const char *const *names =
		LIST("__", "_start", "_IO_",
		     "std::", "<std::", "core::", "<core::", "alloc::", "<alloc::", "runtime.",
		     "runtime/", "internal/", "syscall.", "sync.", "time.", "os.", "io.", "bufio.",
		     "net.");

	return starts_with_any(basename(frame->module->text), modules) ||
	       starts_with_any(frame->function->text, names) ||
	       contains_any(file_of(frame), LIST("/usr/include/", "/include/c++/", "/rustc/"));
}

static enum frame_standing of_python(const struct stack_frame *frame)
{
	const char *name = frame->function->text, *file = file_of(frame);
	bool may_be_multiprocessing = !*file || strstr(file, "/multiprocessing/process.py");

	/* Before Python 3.11 a method's name lacks its class. */
	if (may_be_multiprocessing && (strcmp(name, "BaseProcess._bootstrap") == 0 ||
				       (*file && strcmp(name, "_bootstrap") == 0)))
		return STANDING_FORK;
	/* Under --no-cmdline only names are left to tell the commonest waits by. */
	if (!*file)
		return starts_with_any(name,
				       LIST("Thread.", "Condition.", "Event.", "Semaphore.",
					    "Queue.", "SemLock.", "Popen.", "Future.",
					    "Connection._", "_ConnectionBase.", "BaseProcess.",
					    "_PollLikeSelector.", "EpollSelector.", "SocketIO."))
			       ? STANDING_SCRIPT_RUNTIME
			       : STANDING_SCRIPT;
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
	if (frame->language == LANGUAGE_JIT)
		return of_jit(frame);
	if (strcmp(frame->module->text, KERNEL_MODULE) == 0 ||
	    strcmp(frame->function->text, TRUNCATED_FRAME) == 0)
		return STANDING_KERNEL;
	return is_system_code(frame) || is_inlined_from_header(frame) ? STANDING_SYSTEM
								      : STANDING_NATIVE;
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

	return (file * MAX_NAMES + frame->module->id) * MAX_NAMES + frame->function->id;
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

char *frame__shorten(char *out, size_t capacity, const char *name)
{
	const char *parameters = strrchr(name, '(');
	size_t length = strlen(name);
	char stem[MAX_NAME_LENGTH + 1];

	if (length >= capacity && parameters && parameters > name && name[length - 1] == ')')
		length = (size_t)(parameters - name);
	snprintf(stem, sizeof(stem), "%.*s", (int)length, name);
	return text__keep_end(out, capacity, stem);
}

struct frame_text frame__label(const struct stack_frame *frame)
{
	struct frame_text label;

	if (frame->language == LANGUAGE_PYTHON)
		return frame__describe(frame);
	snprintf(label.text, sizeof(label.text), "%s", frame->function->text);
	return label;
}
