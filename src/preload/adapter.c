/* Which nodes a process sees, under which names, and which port it gets if it names none. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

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

bool adapter_request(const struct adapter *adapter, enum attach_operation operation,
		     unsigned int port, struct attach_request *request)
{
	const char *nodes = getenv("GSAD_NODE");
	const char *ibsim_node = getenv("SIM_HOST");

	*request = (struct attach_request){
		.magic = ATTACH_MAGIC,
		.version = ATTACH_VERSION,
		.operation = operation,
		.port = port,
		.member = adapter->member,
	};
	snprintf(request->program, sizeof(request->program), "%s", program_invocation_short_name);
	if (nodes && *nodes)
		return list_item(nodes, adapter->item, request->node, sizeof(request->node));
	if (ibsim_node)
		snprintf(request->node, sizeof(request->node), "%s", ibsim_node);
	return adapter->item == 0;
}

/* Only a host that comes alone keeps its own names, since another's would be the same. */
static bool name_adapter(struct adapter *adapter)
{
	char name[UMAD_CA_NAME_LEN + 1] = "";
	const bool alone = !list_item(getenv("GSAD_NODE"), 1, NULL, 0);

	list_item(getenv("GSAD_ADAPTERS"), adapter->index, name, sizeof(name));
	if (strlen(name) >= UMAD_CA_NAME_LEN) {
		complain("a name in GSAD_ADAPTERS is longer than libibumad's 19 bytes");
		return false;
	}
	memcpy(adapter->name, !*name && alone ? adapter->node.device_name : name,
	       sizeof(adapter->name));
	return *adapter->name ||
	       snprintf(adapter->name, sizeof(adapter->name), "%s%u", adapter->node.name_prefix,
			adapter->index) < (int)sizeof(adapter->name);
}

static bool describe(struct adapter *adapter)
{
	struct attach_request request;
	struct attach_reply reply;

	if (!adapter_request(adapter, ATTACH_DESCRIBE, 0, &request) || ask_daemon(&request, &reply))
		return false;
	adapter->node = reply.node;
	return name_adapter(adapter);
}

bool adapter_first(struct adapter *adapter)
{
	*adapter = (struct adapter){ 0 };
	return describe(adapter);
}

bool adapter_next(struct adapter *adapter)
{
	adapter->index++;
	adapter->first_umad += adapter->node.last_port - adapter->node.first_port + 1;
	if (++adapter->member >= adapter->node.members) {
		adapter->item++;
		adapter->member = 0;
	}
	return describe(adapter);
}

const struct attach_port_info *adapter_port(const struct adapter *adapter, int port)
{
	if (port < adapter->node.first_port || port > adapter->node.last_port)
		return NULL;
	return &adapter->node.ports[port];
}

static enum fitness port_fitness(const struct attach_port_info *port)
{
	if (!port || port_info_physical_state(port->info) == PHYSICAL_DISABLED)
		return UNFIT;
	if (port_info_state(port->info) == PORT_ACTIVE)
		return ACTIVE;
	return port_info_physical_state(port->info) == PHYSICAL_LINK_UP ? LINKED : ENABLED;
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

	adapter_for_each(&candidate) {
		int number = wanted_port;
		enum fitness fitness = choose_port(&candidate, &number);

		/* Only an active port beats an earlier adapter. */
		if (fitness == ACTIVE || (fitness != UNFIT && best == UNFIT)) {
			best = fitness;
			*adapter = candidate;
			*port = number;
		}
		if (best == ACTIVE)
			break;
	}
	return best != UNFIT;
}

bool adapter_choose(const char *name, int *port, struct adapter *adapter)
{
	if (!name)
		return choose_adapter(port, adapter);

	adapter_for_each(adapter)
		if (!strcmp(adapter->name, name))
			return *port || choose_port(adapter, port) != UNFIT;
	return false;
}
