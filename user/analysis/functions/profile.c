#include "analysis/functions/profile.h"

#define MAX_PHASE_FUNCTIONS 2048

struct profile profile__empty(void)
{
	return (struct profile){ .functions = { .limit = MAX_FUNCTIONS, .counts_visits = true } };
}

/* The count of names, if it is not among them. */
static size_t place_of(const struct profile *profile, const struct name *name)
{
	size_t place = 0;

	while (place < profile->names.count && profile->names.items[place].name != name)
		place++;
	return place;
}

static struct phase_profile *find_phase(const struct profile *profile, uint16_t host,
					const struct name *name, uint64_t index)
{
	for (size_t i = 0; i < profile->phases.count && index < MAX_PROFILED_PHASES; i++) {
		struct phase_profile *phase = &profile->phases.items[i];

		if (phase->name == name && phase->index == index && phase->host == host)
			return phase;
	}
	return NULL;
}

int profile__begin_phase(struct profile *profile, struct host_phases *host, const struct name *name,
			 uint64_t index, uint64_t ts, bool is_alone)
{
	struct function_table empty = function_table__empty(MAX_PHASE_FUNCTIONS);
	size_t place = place_of(profile, name);
	struct stretches *stretches;

	if (profile->phases.count < MAX_PROFILED_PHASES &&
	    vector__append(&profile->phases, (struct phase_profile){ host->host, ts, UINT64_MAX,
								     index, name, empty }))
		return -ENOMEM;
	if (!is_alone || place == MAX_PROFILED_PHASES)
		return 0;
	if (place == profile->names.count &&
	    vector__append(&profile->names, (struct named_profile){ name, empty }))
		return -ENOMEM;
	stretches = vector__reach(&host->by_name, place);
	return stretches ? stretches__begin(stretches, &host->stretch_file, ts) : -ENOMEM;
}

void profile__end_phase(struct profile *profile, uint16_t host, const struct name *name,
			uint64_t index, uint64_t ts)
{
	struct phase_profile *phase = find_phase(profile, host, name, index);

	if (phase)
		phase->end_ns = ts;
}

void profile__end_stretch(const struct profile *profile, struct host_phases *host,
			  const struct name *name, uint64_t ts)
{
	size_t place = place_of(profile, name);

	if (place < host->by_name.count)
		stretches__end(&host->by_name.items[place], ts);
}

/* A sample on a CPU is a point in time, which stands for its whole period. */
static uint64_t end_of(const struct profiled_sample *profiled)
{
	return profiled->sample->at_ns + (profiled->stack.is_blocked ? profiled->stack.ns : 1);
}

static uint64_t weigh(const struct profiled_sample *profiled, uint64_t overlap_ns)
{
	return profiled->stack.is_blocked || !overlap_ns ? overlap_ns : profiled->stack.ns;
}

static int add_to(struct function_table *table, const struct profiled_sample *profiled, uint64_t ns)
{
	struct timed_stack stack = profiled->stack;

	stack.ns = ns;
	return ns && function_table__add(table, &stack) < 0 ? -ENOMEM : 0;
}

static int add_to_phases(struct profile *profile, uint16_t host,
			 const struct profiled_sample *profiled)
{
	vector__for_each (&profile->phases, phase) {
		uint64_t begin_ns = MAX(phase->begin_ns, profiled->sample->at_ns);
		uint64_t end_ns = MIN(phase->end_ns, end_of(profiled));

		if (phase->host == host && begin_ns < end_ns &&
		    add_to(&phase->functions, profiled, weigh(profiled, end_ns - begin_ns)))
			return -ENOMEM;
	}
	return 0;
}

/* With no `phase`, to the choice of its process alone. */
static int add_to_choices(struct profile *profile, uint16_t host, const struct name *phase,
			  const struct profiled_sample *profiled, uint64_t ns)
{
	struct call_tree *trees =
		profiled->stack.is_blocked ? profile->blocked_choices : profile->running_choices;
	const struct name *titles[] = { phase ? phase : profiled->program, profiled->program,
					NULL };
	const struct sample *sample = profiled->sample;

	if (!profile->keeps_choices || !ns)
		return 0;
	if (phase && call_tree__add(&trees[CHOICE_OF_PHASE], titles, sample, ns))
		return -ENOMEM;
	return call_tree__add_for(&trees[phase ? CHOICE_OF_BOTH : CHOICE_OF_PROCESS],
				  stack_owner__of(host, sample->pid), titles, sample, ns);
}

int profile__add(struct profile *profile, const struct host_phases *host,
		 const struct profiled_sample *profiled)
{
	const struct name *titles[] = { profiled->program, NULL };
	uint64_t counted_ns = profiled->needs_phase ? 0 : profiled->stack.ns;
	int error = add_to_phases(profile, host->host, profiled);

	if (!profiled->stack.is_blocked)
		profile->period_ns = MAX(profile->period_ns, profiled->stack.ns);
	for (size_t i = 0; i < host->by_name.count && !error; i++) {
		uint64_t ns;

		error = stretches__overlap(&host->by_name.items[i], &host->stretch_file,
					   profiled->sample->at_ns, end_of(profiled), &ns);
		ns = weigh(profiled, ns);
		error = error ? error : add_to(&profile->names.items[i].functions, profiled, ns);
		if (profiled->needs_phase)
			counted_ns = ns;
		else if (!error)
			error = add_to_choices(profile, host->host, profile->names.items[i].name,
					       profiled, ns);
	}
	if (error || !counted_ns)
		return error;
	error = add_to(&profile->functions, profiled, counted_ns);
	if (!error)
		error = add_to_choices(profile, host->host, NULL, profiled, counted_ns);
	return error ? error
		     : call_tree__add(profiled->stack.is_blocked ? &profile->blocked_stacks
								 : &profile->running_stacks,
				      titles, profiled->sample, counted_ns);
}

const struct function_table *profile__of_name(const struct profile *profile,
					      const struct name *name)
{
	size_t place = place_of(profile, name);

	return place < profile->names.count ? &profile->names.items[place].functions : NULL;
}

const struct function_table *profile__of_phase(const struct profile *profile, uint16_t host,
					       const struct name *name, uint64_t index)
{
	const struct phase_profile *phase = find_phase(profile, host, name, index);

	if (!profile->phases.count)
		return &profile->functions; /* a trace with no phases is one */
	return phase ? &phase->functions : NULL;
}

void host_phases__free(struct host_phases *host)
{
	vector__free(&host->by_name);
	row_file__free(&host->stretch_file);
}

void profile__free(struct profile *profile)
{
	vector__for_each (&profile->names, named)
		function_table__free(&named->functions);
	vector__for_each (&profile->phases, phase)
		function_table__free(&phase->functions);
	vector__free(&profile->names);
	vector__free(&profile->phases);
	function_table__free(&profile->functions);
	call_tree__free(&profile->running_stacks);
	call_tree__free(&profile->blocked_stacks);
	for (int choice = 0; choice < STACK_CHOICES; choice++) {
		call_tree__free(&profile->running_choices[choice]);
		call_tree__free(&profile->blocked_choices[choice]);
	}
}
