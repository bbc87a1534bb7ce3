#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/record/command.h"

static const struct cli_command *const commands[] = {
	&record_command, &stuck_command, &mark_command,	   &report_command,
	&why_command,	 &print_command, &compare_command, &convert_command,
	&merge_command,	 &open_command,	 &probes_command,  &doctor_command
};

static void print_help(FILE *out)
{
	fprintf(out, "weft traces where the time goes, into a Perfetto trace.\n\n"
		     "Usage: weft SUBCOMMAND [OPTION...]\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fprintf(out, "\nTry `sudo weft record -- make`, or `weft SUBCOMMAND --help`.\n");
}

/* Otherwise the trace could be given descriptor 2, and messages would be written into it. */
static void fill_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_fd(&fd);
}

/* A report that did not fit on the disk is a failure. */
static int checked(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	log__errno("cannot write to standard output");
	return EXIT_FAILURE;
}

static int run(const struct cli_command *command, int argc, char **argv)
{
	if (pipeline__check_environment())
		return command == &record_command ? EXIT_OWN_FAILURE : EXIT_USAGE;
	return checked(command->run(argc, argv));
}

int main(int argc, char **argv)
{
	fill_closed_streams();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		printf("weft %s\n", WEFT_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			return run(commands[i], argc - 1, argv + 1);
	log__print("'%s' is not a subcommand; see `weft --help`", argv[1]);
	return EXIT_USAGE;
}
