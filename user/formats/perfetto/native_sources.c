#include "formats/perfetto/native_sources.h"

#include <string.h>

#include "formats/perfetto/kernel_events.h"

/* As the descriptors in live/sources/ name them. */
#define INTERRUPT_TRACK "interrupts"
#define FREQUENCY_TRACK "frequency"
#define SOFT_NAME "softirq"
#define VECTOR_KEY "vector"
#define IRQ_KEY "irq"
#define HANDLED_KEY "handled"

bool native_sources__have(const struct event *event)
{
	const struct source_event *source = event->source;

	if (source->owner != OWNER_CPU || source->type == SOURCE_INSTANT)
		return false;
	return strcmp(source->track->text,
		      source->type == SOURCE_COUNTER ? FREQUENCY_TRACK : INTERRUPT_TRACK) == 0;
}

static const struct arg *find_number(const struct source_event *source, const char *key)
{
	for (uint8_t i = 0; i < source->arg_count; i++)
		if (source->args[i].type == ARG_INT && strcmp(source->args[i].key->text, key) == 0)
			return &source->args[i];
	return NULL;
}

static int32_t number_of(const struct source_event *source, const char *key)
{
	const struct arg *arg = find_number(source, key);

	return arg ? (int32_t)arg->number : 0;
}

static Pf__KernelEvent *encode_frequency(struct arena *arena, const struct event *event)
{
	Pf__KernelEvent *message =
		KERNEL_EVENT(arena, event->ts, cpu_frequency, CPU_FREQUENCY, CPU_FREQUENCY);
	double khz = event->source->value;

	if (message) {
		PB_SET(*message->cpu_frequency, khz, khz > 0 ? (uint32_t)MIN(khz, UINT32_MAX) : 0);
		PB_SET(*message->cpu_frequency, cpu, event->cpu);
	}
	return message;
}

static Pf__KernelEvent *encode_soft(struct arena *arena, const struct event *event)
{
	Pf__KernelEvent *message =
		KERNEL_EVENT(arena, event->ts, softirq_entry, SOFTIRQ_ENTRY, SOFTIRQ);

	if (!message)
		return NULL;
	PB_SET(*message->softirq_entry, vector, (uint32_t)number_of(event->source, VECTOR_KEY));
	/* An exit has the same body. */
	if (event->source->type == SOURCE_END)
		message->what_case = PF__KERNEL_EVENT__WHAT_SOFTIRQ_EXIT;
	return message;
}

static Pf__KernelEvent *encode_hard_begin(struct arena *arena, const struct event *event)
{
	Pf__KernelEvent *message = KERNEL_EVENT(arena, event->ts, irq_entry, IRQ_ENTRY, IRQ_ENTRY);

	if (!message)
		return NULL;
	PB_SET(*message->irq_entry, irq, number_of(event->source, IRQ_KEY));
	message->irq_entry->name = arena__strdup(arena, event->source->name->text);
	return message->irq_entry->name ? message : NULL;
}

static Pf__KernelEvent *encode_hard_end(struct arena *arena, const struct event *event)
{
	Pf__KernelEvent *message = KERNEL_EVENT(arena, event->ts, irq_exit, IRQ_EXIT, IRQ_EXIT);

	if (message) {
		PB_SET(*message->irq_exit, irq, number_of(event->source, IRQ_KEY));
		PB_SET(*message->irq_exit, handled, number_of(event->source, HANDLED_KEY));
	}
	return message;
}

Pf__KernelEvent *native_sources__encode(struct arena *arena, const struct event *event)
{
	if (event->source->type == SOURCE_COUNTER)
		return encode_frequency(arena, event);
	if (find_number(event->source, VECTOR_KEY))
		return encode_soft(arena, event);
	return event->source->type == SOURCE_BEGIN ? encode_hard_begin(arena, event)
						   : encode_hard_end(arena, event);
}

static struct arg number_arg(struct names *names, const char *key, int64_t number)
{
	return (struct arg){ .key = names__intern(names, key), .type = ARG_INT, .number = number };
}

bool native_sources__decode(const Pf__KernelEvent *message, struct names *names,
			    struct source_event *source, struct arg args[MAX_NATIVE_ARGS])
{
	*source = (struct source_event){ .type = SOURCE_END, .owner = OWNER_CPU, .args = args };
	switch (message->what_case) {
	case PF__KERNEL_EVENT__WHAT_CPU_FREQUENCY:
		source->type = SOURCE_COUNTER;
		source->track = names__intern(names, FREQUENCY_TRACK);
		source->value = message->cpu_frequency->khz;
		return true;
	case PF__KERNEL_EVENT__WHAT_SOFTIRQ_ENTRY:
		source->type = SOURCE_BEGIN;
		source->name = names__intern(names, SOFT_NAME);
		args[source->arg_count++] =
			number_arg(names, VECTOR_KEY, message->softirq_entry->vector);
		break;
	case PF__KERNEL_EVENT__WHAT_SOFTIRQ_EXIT:
		args[source->arg_count++] =
			number_arg(names, VECTOR_KEY, message->softirq_exit->vector);
		break;
	case PF__KERNEL_EVENT__WHAT_IRQ_ENTRY:
		source->type = SOURCE_BEGIN;
		source->name = names__intern_bytes(names, message->irq_entry->name);
		args[source->arg_count++] = number_arg(names, IRQ_KEY, message->irq_entry->irq);
		break;
	case PF__KERNEL_EVENT__WHAT_IRQ_EXIT:
		args[source->arg_count++] = number_arg(names, IRQ_KEY, message->irq_exit->irq);
		args[source->arg_count++] =
			number_arg(names, HANDLED_KEY, message->irq_exit->handled);
		break;
	default:
		return false;
	}
	source->track = names__intern(names, INTERRUPT_TRACK);
	return true;
}
