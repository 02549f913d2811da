/* The calls that libibumad answers from sysfs. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "gsad/wire/smp.h"
#include "preload.h"

/* Newer than the headers that we build with. */
struct adapter_pair {
	char smi_name[UMAD_CA_NAME_LEN];
	uint32_t smi_preferred_port;
	char gsi_name[UMAD_CA_NAME_LEN];
	uint32_t gsi_preferred_port;
};

/* The assembler names avoid a clash with headers that do declare these. */
int get_pairs(struct adapter_pair *pairs, size_t max) __asm__("umad_get_smi_gsi_pairs");
int get_pair(const char *name, uint8_t port, struct adapter_pair *pair,
	     unsigned int enforce_smi) __asm__("umad_get_smi_gsi_pair_by_ca_name");

struct named_device {
	struct umad_device_node node;
	char name[UMAD_CA_NAME_LEN];
};

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max)
{
	struct adapter adapter;
	int count = 0;

	adapter_for_each(&adapter)
		if (count < max)
			memcpy(cas[count++], adapter.name, sizeof(adapter.name));
	return count;
}

struct umad_device_node *umad_get_ca_device_list(void)
{
	struct umad_device_node *head = NULL, **tail = &head;
	struct adapter adapter;

	adapter_for_each(&adapter) {
		struct named_device *device = calloc(1, sizeof(*device));

		if (!device) {
			umad_free_ca_device_list(head);
			errno = ENOMEM;
			return NULL;
		}
		device->node.ca_name = memcpy(device->name, adapter.name, sizeof(device->name));
		*tail = &device->node;
		tail = &device->node.next;
	}
	errno = 0;
	return head;
}

void umad_free_ca_device_list(struct umad_device_node *head)
{
	while (head) {
		struct umad_device_node *next = head->next;

		free(head);
		head = next;
	}
}

int umad_sort_ca_device_list(struct umad_device_node **head, size_t size)
{
	struct umad_device_node *rest = *head, *node, **place;
	size_t count = 0;

	for (node = rest; node; node = node->next)
		count++;
	if (size > 1 && size != count)
		return EINVAL;

	for (*head = NULL; (node = rest); *place = node) {
		rest = node->next;
		place = head;
		while (*place && strcmp((*place)->ca_name, node->ca_name) <= 0)
			place = &(*place)->next;
		node->next = *place;
	}
	return 0;
}

/* Finds an adapter whatever the state of its ports. Without a name, prefers an active one. */
static int find_adapter(const char *name, struct adapter *adapter)
{
	int port = name ? 1 : UMAD_ANY_PORT;

	if (adapter_choose(name, &port, adapter))
		return 0;
	return name ? -ENOENT : -ENODEV;
}

static int describe_port(const struct adapter *adapter, int number, umad_port_t *port)
{
	const struct attach_port_info *info = adapter_port(adapter, number);

	if (!info)
		return -EIO;
	*port = (umad_port_t){
		.portnum = number,
		.base_lid = port_info_lid(info->info),
		.lmc = port_info_lmc(info->info),
		.sm_lid = port_info_sm_lid(info->info),
		.sm_sl = port_info_sm_sl(info->info),
		.state = port_info_state(info->info),
		.phys_state = port_info_physical_state(info->info),
		.rate = info->gbps,
		.capmask = htobe32(port_info_capabilities(info->info)),
		.gid_prefix = htobe64(port_info_gid_prefix(info->info)),
		.port_guid = info->guids[0],
		.pkeys_size = info->pkey_count,
		.pkeys = malloc(sizeof(info->pkeys)),
		.link_layer = "InfiniBand",
	};
	if (!port->pkeys)
		return -ENOMEM;
	memcpy(port->pkeys, info->pkeys, sizeof(info->pkeys));
	memcpy(port->ca_name, adapter->name, sizeof(port->ca_name));
	return 0;
}

int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	struct adapter adapter;

	if (!adapter_choose(ca_name, &portnum, &adapter))
		return ca_name && portnum ? -EIO : -ENODEV;
	return describe_port(&adapter, portnum, port);
}

int umad_release_port(umad_port_t *port)
{
	if (!port)
		return -ENODEV;
	free(port->pkeys);
	port->pkeys = NULL;
	port->pkeys_size = 0;
	return 0;
}

int umad_get_ca(const char *ca_name, umad_ca_t *ca)
{
	struct adapter adapter;
	int result = find_adapter(ca_name, &adapter);

	if (result)
		return result;
	*ca = (umad_ca_t){
		.node_type = adapter.node.type,
		.numports = adapter.node.last_port,
		.node_guid = adapter.node.guid,
		.system_guid = adapter.node.system_guid,
	};
	memcpy(ca->ca_name, adapter.name, sizeof(ca->ca_name));
	snprintf(ca->fw_ver, sizeof(ca->fw_ver), "%.*s", (int)sizeof(ca->fw_ver) - 1,
		 adapter.node.firmware);
	snprintf(ca->ca_type, sizeof(ca->ca_type), "MT%u", adapter.node.device_id);
	snprintf(ca->hw_ver, sizeof(ca->hw_ver), "%x", adapter.node.revision);

	for (int i = adapter.node.first_port; !result && i <= adapter.node.last_port; i++) {
		ca->ports[i] = calloc(1, sizeof(*ca->ports[i]));
		result = ca->ports[i] ? describe_port(&adapter, i, ca->ports[i]) : -ENOMEM;
	}
	if (result)
		umad_release_ca(ca);
	return result;
}

int umad_release_ca(umad_ca_t *ca)
{
	if (!ca)
		return -ENODEV;
	for (int i = 0; i <= ca->numports; i++) {
		umad_release_port(ca->ports[i]);
		free(ca->ports[i]);
		ca->ports[i] = NULL;
	}
	return 0;
}

int umad_get_ca_portguids(const char *ca_name, __be64 *portguids, int max)
{
	struct adapter adapter;

	if (find_adapter(ca_name, &adapter))
		return ca_name ? -1 : -ENODEV;
	if (!portguids)
		return 0;
	if (adapter.node.last_port >= max)
		return -ENOMEM;
	for (int i = 0; i <= adapter.node.last_port; i++)
		portguids[i] = adapter.node.ports[i].guids[0];
	return adapter.node.last_port + 1;
}

/* A soft adapter has both queue pairs, so it is its own pair. */
static void fill_pair(struct adapter_pair *pair, const struct adapter *adapter, int port)
{
	memcpy(pair->smi_name, adapter->name, sizeof(pair->smi_name));
	memcpy(pair->gsi_name, adapter->name, sizeof(pair->gsi_name));
	pair->smi_preferred_port = port;
	pair->gsi_preferred_port = port;
}

int get_pairs(struct adapter_pair *pairs, size_t max)
{
	struct adapter adapter;
	unsigned int count = 0;

	memset(pairs, 0, max * sizeof(*pairs));
	adapter_for_each(&adapter)
		if (count < max)
			fill_pair(&pairs[count++], &adapter, UMAD_ANY_PORT);
	return (int)count;
}

/* The port for a pair, or -1. One that is down serves only a caller who asks for the adapter. */
static int pair_port(const struct adapter *adapter, int wanted, bool named)
{
	const struct attach_node_info *node = &adapter->node;

	if (wanted && !adapter_port(adapter, wanted))
		return -1;
	if (!wanted && node->first_port == node->last_port)
		wanted = node->first_port;

	for (int i = node->first_port; i <= node->last_port; i++) {
		bool up = port_info_state(node->ports[i].info) > PORT_DOWN;

		if (i == wanted ? up || named : up && !wanted)
			return i;
	}
	return -1;
}

int get_pair(const char *name, uint8_t port, struct adapter_pair *pair,
	     unsigned int enforce_smi UNUSED)
{
	struct adapter adapter;

	if (!pair)
		return -1;
	memset(pair, 0, sizeof(*pair));
	adapter_for_each(&adapter) {
		int chosen = pair_port(&adapter, port, name);

		if (chosen >= 0 && (!name || !strcmp(name, adapter.name))) {
			fill_pair(pair, &adapter, chosen);
			return 0;
		}
	}
	errno = ENODEV;
	return -ENODEV;
}
