#include "live/syscalls/selection.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "live/syscalls/table.h"

static const struct {
	const char *name;
	enum syscall_class class;
} classes[] = {
	{ "%file", CLASS_FILE },     { "%desc", CLASS_DESC },	    { "%net", CLASS_NET },
	{ "%network", CLASS_NET },   { "%process", CLASS_PROCESS }, { "%memory", CLASS_MEMORY },
	{ "%signal", CLASS_SIGNAL }, { "%ipc", CLASS_IPC },
};

static size_t index_of(const struct syscall_info *call)
{
	size_t count;

	return (size_t)(call - syscalls__all(&count));
}

static void choose(struct syscall_selection *selection, const struct syscall_info *call)
{
	selection->named[index_of(call)] = true;
	for (int abi = 0; abi < ABI_COUNT; abi++)
		if (call->numbers[abi] >= 0)
			selection->chosen[abi][call->numbers[abi]] = true;
}

static int choose_class(struct syscall_selection *selection, const char *name)
{
	size_t count;
	const struct syscall_info *calls = syscalls__all(&count);

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (strcmp(classes[i].name, name) != 0)
			continue;
		for (size_t j = 0; j < count; j++)
			if (calls[j].classes & classes[i].class)
				choose(selection, &calls[j]);
		return 0;
	}
	return log__fail(EINVAL,
			 "--syscalls: there is no class '%s'; use %%file, %%desc, %%net, "
			 "%%process, %%memory, %%signal or %%ipc",
			 name);
}

static int choose_item(struct syscall_selection *selection, const char *item)
{
	const char *name = text__starts_with(item, "sys_") ? item + 4 : item;
	const struct syscall_info *call = syscalls__by_name(name);
	uint64_t nr;

	if (item[0] == '%')
		return choose_class(selection, item);
	if (call)
		choose(selection, call);
	else if (units__parse_count(name, &nr) == 0 && nr < SYSCALL_NR_LIMIT)
		selection->chosen[ABI_NATIVE][nr] = selection->numbered[nr] = true;
	else
		return log__fail(EINVAL,
				 "--syscalls: there is no syscall '%s'; give all, none, or a list "
				 "such as read,write,%%file",
				 item);
	return 0;
}

int syscall_selection__parse(struct syscall_selection *selection, const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;
	int error = 0;

	if (!copy)
		return log__out_of_memory();
	if (strcmp(list, "none") == 0) {
		memset(selection, 0, sizeof(*selection));
		return 0;
	}
	selection->any = true;
	if (strcmp(list, "all") == 0) {
		selection->beyond_table = true;
		memset(selection->chosen, true, sizeof(selection->chosen));
		return 0;
	}
	while (rest && !error)
		error = choose_item(selection, strsep(&rest, ","));
	return error;
}

bool syscall_selection__has_name(const struct syscall_selection *selection, const char *name,
				 bool is_arm64)
{
	const struct syscall_info *call = syscalls__by_name(name);
	uint64_t nr;

	if (selection->beyond_table || (call && selection->named[index_of(call)]))
		return true;
	if (call)
		nr = (uint64_t)(is_arm64 ? call->arm64_number : call->x86_64_number);
	else if (units__parse_count(name, &nr))
		return false;
	return nr < SYSCALL_NR_LIMIT && selection->numbered[nr];
}

static void write_details(struct syscall_rule *rule, const struct call_form *form, bool with_paths)
{
	rule->flags |= form->rule_flags;
	rule->details = form->details;
	if (with_paths || !call_form__extra_is_text(form))
		return;
	rule->flags &= ~RULE_HAS_OUTPUT;
	rule->details.extra = EXTRA_NONE;
	rule->details.extra_arg = 0;
}

void syscall_selection__write_rules(const struct syscall_selection *selection, bool with_paths,
				    struct settings *settings)
{
	settings->record_unknown_syscalls = selection->beyond_table;
	for (int abi = 0; abi < ABI_COUNT; abi++) {
		for (int nr = 0; nr < SYSCALL_NR_LIMIT; nr++) {
			const struct syscall_info *call = syscalls__by_number(abi, nr);
			struct syscall_rule *rule = &settings->rules[abi][nr];

			rule->flags = selection->chosen[abi][nr] ? RULE_RECORD : 0;
			if (!call) {
				rule->flags |= RULE_DETAILED;
				continue;
			}
			/* The kernel makes these two itself, to run a probe. */
			if (strcmp(call->name, "uprobe") == 0 ||
			    strcmp(call->name, "uretprobe") == 0)
				rule->flags = 0;
			if (call->polls)
				rule->flags |= RULE_POLLS;
			if (text__starts_with(call->name, "execve"))
				rule->flags |= RULE_EXEC;
			if (strcmp(call->name, "restart_syscall") == 0)
				rule->flags |= RULE_RESUMES;
			rule->fd_arg = call->fd_arg;
			rule->size_arg = call->size_arg;
			rule->path_arg = with_paths ? call->path_arg : 0;
			write_details(rule, &call->forms[abi], with_paths);
		}
	}
}
