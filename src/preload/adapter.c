/* Which nodes a process sees, under which names, and which port it gets if it names none. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gsad/wire/smp.h"
#include "preload.h"

/* Worst first. */
enum fitness {
	UNFIT,
	ENABLED,
	LINKED,
	ACTIVE,
};

/* Copies an item of a comma-separated list. Returns false if there are not that many. */
static bool list_item(const char *list, unsigned int index, char *item, size_t size)
{
	for (; list && index; index--) {
		list = strchr(list, ',');
		if (list)
			list++;
	}
	if (!list || !*list)
		return false;
	snprintf(item, size, "%.*s", (int)strcspn(list, ","), list);
	return true;
}

bool adapter_request(unsigned int index, enum attach_operation operation, unsigned int port,
		     struct attach_request *request)
{
	const char *nodes = getenv("GSAD_NODE");
	const char *ibsim_node = getenv("SIM_HOST");

	*request = (struct attach_request){
		.magic = ATTACH_MAGIC,
		.version = ATTACH_VERSION,
		.operation = operation,
		.port = port,
	};
	snprintf(request->program, sizeof(request->program), "%s", program_invocation_short_name);
	if (nodes && *nodes)
		return list_item(nodes, index, request->node, sizeof(request->node));
	if (ibsim_node)
		snprintf(request->node, sizeof(request->node), "%s", ibsim_node);
	return index == 0;
}

bool adapter_get(unsigned int index, struct adapter *adapter)
{
	struct attach_request request;
	char name[UMAD_CA_NAME_LEN + 1] = "";
	struct attach_reply reply;
	int fd;

	if (!adapter_request(index, ATTACH_DESCRIBE, 0, &request))
		return false;
	list_item(getenv("GSAD_ADAPTERS"), index, name, sizeof(name));
	if (strlen(name) >= UMAD_CA_NAME_LEN) {
		complain("a name in GSAD_ADAPTERS is longer than libibumad's 19 bytes");
		return false;
	}
	fd = call_daemon(&request, &reply, NULL);
	if (fd < 0)
		return false;
	syscall(SYS_close, fd); /* close() is a cancellation point */

	adapter->index = index;
	adapter->node = reply.node;
	memcpy(adapter->name, name, sizeof(adapter->name));
	if (*name)
		return true;
	return snprintf(adapter->name, sizeof(adapter->name), "%s%u", reply.node.name_prefix,
			index) < (int)sizeof(adapter->name);
}

const struct attach_port_info *adapter_port(const struct adapter *adapter, int port)
{
	if (port < adapter->node.first_port || port > adapter->node.last_port)
		return NULL;
	return &adapter->node.ports[port];
}

static enum fitness port_fitness(const struct attach_port_info *port)
{
	if (!port || port->physical_state == PHYSICAL_DISABLED)
		return UNFIT;
	if (port->state == PORT_ACTIVE)
		return ACTIVE;
	return port->physical_state == PHYSICAL_LINK_UP ? LINKED : ENABLED;
}

static enum fitness choose_port(const struct adapter *adapter, int *port)
{
	enum fitness best = UNFIT;

	if (adapter->node.type == NODE_SWITCH) {
		*port = 0;
		return ACTIVE;
	}
	if (*port)
		return port_fitness(adapter_port(adapter, *port));

	for (int number = adapter->node.first_port; number <= adapter->node.last_port; number++) {
		enum fitness fitness = port_fitness(adapter_port(adapter, number));

		if (fitness > best) {
			best = fitness;
			*port = number;
		}
	}
	return best;
}

static bool choose_adapter(int *port, struct adapter *adapter)
{
	const int wanted_port = *port;
	struct adapter candidate;
	enum fitness best = UNFIT;

	for (unsigned int i = 0; best != ACTIVE && adapter_get(i, &candidate); i++) {
		int number = wanted_port;
		enum fitness fitness = choose_port(&candidate, &number);

		/* Only an active port beats an earlier adapter. */
		if (fitness == ACTIVE || (fitness != UNFIT && best == UNFIT)) {
			best = fitness;
			*adapter = candidate;
			*port = number;
		}
	}
	return best != UNFIT;
}

bool adapter_choose(const char *name, int *port, struct adapter *adapter)
{
	if (!name)
		return choose_adapter(port, adapter);

	for (unsigned int i = 0; adapter_get(i, adapter); i++)
		if (!strcmp(adapter->name, name))
			return *port || choose_port(adapter, port) != UNFIT;
	return false;
}
