#include "analysis/labels.h"

#include <string.h>

#include "analysis/programs.h"
#include "base/short_name.h"
#include "base/text.h"
#include "base/util.h"

/* The kernel cuts a thread's name to so many bytes. */
#define KERNEL_NAME_LENGTH 15
/* Where a recording left out the middle of a long command line. */
#define CUT_SIGN "..."

/* Each list has a space on both sides of every word. */
static const char sources[] = " c cc cpp cxx c++ C m mm cu f f90 F F90 S go rs swift zig hs ml ";
static const char scripts[] = " py sh js mjs cjs ts rb pl php lua R java jar scala kt ";
static const char objects[] = " o s a ";
/* What follows these is not what the program works on. */
static const char options_with_values[] =
	" -o -include -imacros -I -D -MF -MT -MQ -dumpbase -dumpbase-ext -main-file-name -cp "
	"-classpath --class-path --require ";

static bool is_among(const char *word, const char *list)
{
	size_t length = strlen(word);

	if (!length || strchr(word, ' '))
		return false;
	for (const char *at = list; (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

/* Empty unless the word looks like the whole path of one file. */
static const char *extension_of(const char *word)
{
	const char *file = basename(word), *dot = strrchr(file, '.');

	if (!dot || dot == file || *word == '-' || strpbrk(word, " =*") || strstr(file, CUT_SIGN))
		return "";
	return dot + 1;
}

/* rustc's source is nearly always lib.rs, and a Python module has no file on the command line. */
static bool names_the_work(const char *option, const char *program)
{
	return strcmp(option, "--crate-name") == 0 ||
	       (strcmp(option, "-m") == 0 && text__starts_with(program, "python"));
}

struct work {
	const char *name; /* or NULL */
	bool has_more;
};

/* A script, a compiler's source, or else what an assembler or a linker makes. */
static struct work find_work(const struct process_info *info, const char *program)
{
	const char *source = NULL, *output = NULL;
	bool reads_objects = false;

	for (uint32_t i = 1; i < info->argc; i++) {
		const char *word = info->argv[i], *previous = info->argv[i - 1];
		const char *extension = extension_of(word), *file = basename(word);

		if (names_the_work(previous, program))
			return (struct work){ word, false };
		if (strcmp(previous, "-o") == 0 && !strstr(file, CUT_SIGN))
			output = file;
		if (is_among(previous, options_with_values) || strcmp(file, program) == 0)
			continue;
		if (!source && is_among(extension, scripts))
			return (struct work){ file, false };
		reads_objects |= is_among(extension, objects);
		if (!is_among(extension, sources))
			continue;
		if (source && strcmp(source, file) != 0)
			return (struct work){ source, true };
		source = file;
	}
	if (source)
		return (struct work){ source, false };
	return (struct work){ reads_objects ? output : NULL, false };
}

static bool has_title(const struct process_info *info, const char *program)
{
	const char *first = info->argv[0];

	/* A program's path may have spaces too. */
	if (strcmp(basename(first), program) == 0)
		return false;
	return info->argc == 1 || strchr(first, ' ');
}

/* A PostgreSQL backend ends its title with what it does at that moment, after its client. */
static void drop_activity(char *title)
{
	char *end = text__starts_with(title, "postgres: ") ? strpbrk(title, "])") : NULL;

	if (end && end[1] == ' ')
		end[1] = '\0';
}

static void copy_title(char *title, size_t capacity, const char *first)
{
	const char *folder_end = memrchr(first, '/', strcspn(first, " :"));
	size_t length = text__clean_into(title, capacity, folder_end ? folder_end + 1 : first);

	while (length && title[length - 1] == ' ')
		title[--length] = '\0';
	drop_activity(title);
}

struct label label__of_process(const struct process_info *info)
{
	char program[THREAD_NAME_SIZE], text[CMDLINE_SIZE] = "";
	struct label label;

	program__name(info, program);
	if (!info->argv_is_name && has_title(info, program)) {
		copy_title(text, sizeof(text), info->argv[0]);
	} else if (!info->argv_is_name) {
		struct work work = find_work(info, program);

		if (work.name && *work.name)
			snprintf(text, sizeof(text), "%s %s%s", program, work.name,
				 work.has_more ? " and more" : "");
	}
	short_name__fit(text, sizeof(label.text));
	text__clean_into(label.text, sizeof(label.text), *text ? text : program);
	return label;
}

/* Whether the kernel would make `name` of `text`. */
static bool is_named_after(const char *name, const char *text)
{
	return strcmp(name, text) == 0 ||
	       (strlen(name) == KERNEL_NAME_LENGTH && text__starts_with(text, name));
}

struct label label__of_thread(const char *name, const char *program, const struct label *process)
{
	struct label label;

	if (program && (is_named_after(name, program) || is_named_after(name, process->text)))
		return *process;
	text__clean_into(label.text, sizeof(label.text), name);
	return label;
}
