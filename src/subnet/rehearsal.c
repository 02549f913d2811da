#include "gsad/subnet/rehearsal.h"

#include <stdlib.h>

#include "gsad/node/name_index.h"
#include "gsad/util/array.h"

/* What a port does not show at the moment: the truth while entered, and else the pretence. */
struct pretence {
	struct node_port *port, *peer;
	uint64_t guid, node_guid;
};

struct ending {
	uint64_t due;
	struct fault fault;
};

static struct pretence look_at(struct node_port *port)
{
	return (struct pretence){ port, port->peer, port->guid, port->node->guid };
}

static void swap(struct pretence *pretence)
{
	struct node_port *port = pretence->port;
	const struct pretence shown = look_at(port);

	if (shown.guid != pretence->guid || shown.node_guid != pretence->node_guid)
		name_index_forget(port->node->nodes->names);
	port->peer = pretence->peer;
	port->guid = pretence->guid;
	port->node->guid = pretence->node_guid;
	*pretence = shown;
}

void rehearsal_enter(struct rehearsal *rehearsal)
{
	for (size_t i = 0; i < rehearsal->pretence_count; i++)
		swap(&rehearsal->pretences[i]);
}

void rehearsal_leave(struct rehearsal *rehearsal)
{
	for (size_t i = rehearsal->pretence_count; i--;)
		swap(&rehearsal->pretences[i]);
}

void rehearsal_free(struct rehearsal *rehearsal)
{
	free(rehearsal->pretences);
	free(rehearsal->endings);
}

static int pretend(struct rehearsal *rehearsal, struct node_port *port, struct node_port *peer,
		   uint64_t guid, uint64_t node_guid)
{
	struct pretence *added = array_append(rehearsal->pretences, rehearsal->pretence_count);

	if (!added)
		return -ENOMEM;
	*added = (struct pretence){ port, peer, guid, node_guid };
	swap(added);
	return 0;
}

static int pretend_cable(struct rehearsal *rehearsal, struct node_port *a, struct node_port *b,
			 bool plugged)
{
	return pretend(rehearsal, a, plugged ? b : NULL, a->guid, a->node->guid)
		       ?: pretend(rehearsal, b, plugged ? a : NULL, b->guid, b->node->guid);
}

static int pretend_guid(struct rehearsal *rehearsal, const struct fault *fault)
{
	uint64_t shift = fault->guid - fault->node->guid;
	int err = 0;

	if (fault->port)
		return pretend(rehearsal, fault->port, fault->port->peer, fault->guid,
			       fault->node->guid);
	node_for_each_end_port(port, fault->node)
		err = err ?: pretend(rehearsal, port, port->peer, port->guid + shift, fault->guid);
	return err;
}

static int pretend_fault(struct rehearsal *rehearsal, const struct fault *fault)
{
	if (fault->kind == FAULT_PLUG)
		return pretend_cable(rehearsal, fault->port, fault->other, true);
	if (fault->kind == FAULT_UNPLUG)
		return pretend_cable(rehearsal, fault->port, fault->port->peer, false);
	return pretend_guid(rehearsal, fault);
}

static struct ending *first_ending(const struct rehearsal *rehearsal)
{
	struct ending *first = NULL;

	for (size_t i = 0; i < rehearsal->ending_count; i++)
		if (rehearsal->endings[i].due < (first ? first->due : TIME_NEVER))
			first = &rehearsal->endings[i];
	return first;
}

int rehearsal_catch_up(struct rehearsal *rehearsal, uint64_t clock)
{
	struct ending *ending;
	struct error ignored;

	while ((ending = first_ending(rehearsal)) && ending->due <= clock) {
		ending->due = TIME_NEVER;
		if (!fault_check(&ending->fault, &ignored) &&
		    pretend_fault(rehearsal, &ending->fault))
			return -ENOMEM;
	}
	return 0;
}

/* As when it is applied, a change with no duration stops the clocks in its place. */
static int note_ending(struct rehearsal *rehearsal, const struct fault *fault)
{
	struct ending *ending;

	for (size_t i = 0; !fault->duration && i < rehearsal->ending_count; i++)
		if (fault_place(&rehearsal->endings[i].fault) == fault_place(fault))
			rehearsal->endings[i].due = TIME_NEVER;
	if (!fault->duration)
		return 0;
	ending = array_append(rehearsal->endings, rehearsal->ending_count);
	if (!ending)
		return -ENOMEM;
	*ending = (struct ending){ rehearsal->clock + fault->duration, fault_reverse(fault) };
	return 0;
}

int rehearse(struct rehearsal *rehearsal, const struct fault *fault, struct error *error)
{
	enum fault_kind kind = fault->kind;
	int err = fault_check(fault, error);

	if (err)
		return err;
	if (kind == FAULT_CLEAR)
		err = rehearsal_catch_up(rehearsal, TIME_NEVER);
	else if (kind == FAULT_PLUG || kind == FAULT_UNPLUG || kind == FAULT_REPLACE ||
		 kind == FAULT_GUID)
		err = note_ending(rehearsal, fault) ?: pretend_fault(rehearsal, fault);
	return err ? error_no_memory(error) : 0;
}
