#include "analysis/totals.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

/* Shares of time are averaged, and memory is the highest of one host or summed over hosts. */
static void add_usage(struct node_usage *sum, const struct node_usage *usage, double weight,
		      bool is_other_host)
{
	node_usage__add_amounts(sum, usage);
	sum->cpu_percent += (usage->cpu_percent - sum->cpu_percent) * weight;
	sum->disk_util_percent += (usage->disk_util_percent - sum->disk_util_percent) * weight;
	sum->memory_used_bytes = is_other_host
					 ? sum->memory_used_bytes + usage->memory_used_bytes
					 : MAX(sum->memory_used_bytes, usage->memory_used_bytes);
}

void totals__add_stretch(struct phase_total *total, const struct phase_row *stretch)
{
	struct phase_row *sum = &total->sum;
	double weight = 1;

	sum->duration_ns += stretch->duration_ns;
	sum->is_unfinished |= stretch->is_unfinished;
	split__add(&sum->time, &stretch->time);
	if (sum->duration_ns)
		weight = (double)stretch->duration_ns / (double)sum->duration_ns;
	add_usage(&sum->usage, &stretch->usage, weight, false);
}

static void add_host(struct phase_total *total, const struct phase_total *own)
{
	const struct phase_row *row = &own->sum;
	struct phase_row *sum = &total->sum;

	total->hosts++;
	if (total->hosts == 1) {
		*sum = *row;
		memset(&sum->usage, 0, sizeof(sum->usage));
		memset(&sum->time, 0, sizeof(sum->time));
		total->fastest_ns = row->duration_ns;
	} else if (row->duration_ns > sum->duration_ns) {
		sum->duration_ns = row->duration_ns;
		sum->host = row->host;
	}
	total->count = MAX(total->count, own->count);
	total->added_up_ns = MAX(total->added_up_ns, own->added_up_ns);
	total->fastest_ns = MIN(total->fastest_ns, row->duration_ns);
	sum->start_ns = MIN(sum->start_ns, row->start_ns);
	sum->is_unfinished |= row->is_unfinished;
	split__add(&sum->time, &row->time);
	add_usage(&sum->usage, &row->usage, 1.0 / total->hosts, true);
}

static int compare_starts(const void *left, const void *right)
{
	uint64_t a = (*(struct phase_total *const *)left)->sum.start_ns,
		 b = (*(struct phase_total *const *)right)->sum.start_ns;

	return (a > b) - (a < b);
}

/* NULL if out of memory. */
static struct phase_total *need_total(struct report *report, struct idmap *by_name,
				      const struct name *name)
{
	struct phase_total *total = idmap__get(by_name, name->id);

	if (total)
		return total;
	if (vector__reserve(&report->phase_totals, 1))
		return NULL;
	total = idmap__put_new(by_name, name->id, sizeof(*total));
	if (total)
		vector__append(&report->phase_totals, total);
	return total;
}

static int add_phases(struct report *report, struct idmap *by_name,
		      const struct phase_totals *phases)
{
	vector__for_each (phases, own) {
		struct phase_total *total = need_total(report, by_name, (*own)->sum.name);

		if (!total)
			return -ENOMEM;
		add_host(total, *own);
	}
	return 0;
}

int totals__finish(struct report *report)
{
	struct idmap by_name = { 0 };
	int error = 0;

	for (size_t i = 0; i < report->host_count && !error; i++) {
		struct phase_total whole = host_report__whole(&report->hosts[i]);

		add_host(&report->whole, &whole);
		error = add_phases(report, &by_name, &report->hosts[i].phases);
	}
	vector__sort(&report->phase_totals, compare_starts);
	idmap__clear(&by_name, NULL);
	return error;
}
