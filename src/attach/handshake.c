/* A new connection's one request, and the reply. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"
#include "connection.h"
#include "events.h"
#include "gsad/attach/sysfs_files.h"
#include "gsad/node/tables.h"
#include "issm.h"

#define MBPS_PER_GBPS 1000

_Static_assert(ATTACH_MAX_PKEYS >= MAX_PKEYS, "a reply has room for any P_Key table");
_Static_assert(ATTACH_MAX_GUIDS >= MAX_GUIDS, "and for any GUID table");

static void describe_port(const struct node_port *port, struct attach_port_info *info)
{
	*info = (struct attach_port_info){
		.speed = (uint8_t)port_rate(port).speed,
		.gbps = (uint16_t)(link_rate_mbps(port_rate(port)) / MBPS_PER_GBPS),
		.pkey_count = port_pkey_cap(port),
	};
	memcpy(info->info, port->info, sizeof(info->info));
	port_info_set_m_key(info->info, 0);
	for (uint8_t i = 0; i < port_info_guid_cap(port->info); i++)
		info->guids[i] = htobe64(port_guid_at(port, i));
	for (uint16_t i = 0; i < info->pkey_count; i++)
		info->pkeys[i] = port_pkey(port, i);
}

static void describe_node(const struct attach *attach, const struct host *host, uint32_t member,
			  struct attach_node_info *info)
{
	struct node *node = host->adapters[member];

	host_device_name(host, member, info->device_name);
	sysfs_firmware_version(node, info->firmware, sizeof(info->firmware));
	info->members = (uint32_t)host->count;
	info->vendor_id = node->vendor_id;
	memcpy(info->name_prefix, attach->prefix, sizeof(info->name_prefix));
	info->guid = htobe64(node->guid);
	info->system_guid = htobe64(node->system_guid);
	info->revision = node->revision;
	info->device_id = node->device_id;
	info->type = (uint8_t)node->type;
	info->first_port = node_first_port(node)->number;

	node_for_each_end_port(port, node) {
		if (port->number == UMAD_CA_MAX_PORTS)
			break;
		describe_port(port, &info->ports[port->number]);
		info->last_port = port->number;
	}
}

static int read_request(int fd, struct attach_request *request, struct error *error)
{
	ssize_t length = recv(fd, request, sizeof(*request), MSG_DONTWAIT);

	if (length != sizeof(*request) || request->magic != ATTACH_MAGIC ||
	    request->version != ATTACH_VERSION)
		return error_set(error, EPROTO,
				 "the running gsad is " GSAD_VERSION
				 ", and needs the libgsad-umad.so that was built with it");
	request->node[sizeof(request->node) - 1] = '\0';
	request->program[sizeof(request->program) - 1] = '\0';
	return 0;
}

int attach_find_host(const struct subnet *subnet, const char *name, struct host *host,
		     struct error *error)
{
	*host = (struct host){ .count = 1, .adapters = { subnet->origin->node } };
	return *name ? host_find(&subnet->nodes, name, host, error) : 0;
}

static int find_host(const struct attach *attach, const struct attach_request *request,
		     struct host *host, struct error *error)
{
	int err = attach_find_host(attach->subnet, request->node, host, error);

	if (err || request->member >= host->count)
		return err ?: -ENODEV;
	if (host->adapters[request->member]->driver)
		return error_set(error, EBUSY,
				 "that node is a kernel adapter; run the program without the "
				 "preload library, or name another node");
	return 0;
}

/* On success the connection has a new owner. */
static int open_port(struct attach *attach, int fd, const struct attach_request *request,
		     struct node *node, struct error *error)
{
	struct node_port *port = node_port_at(node, request->port);
	struct connection connection = { .fd = fd };
	struct ucred peer;
	socklen_t size = sizeof(peer);
	int result;

	if (request->operation != ATTACH_EVENTS && (!port || !port_is_end_port(port)))
		return -EINVAL;
	if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		connection.pid = peer.pid;

	switch (request->operation) {
	case ATTACH_OPEN:
		result = client_open(attach, connection, port, request->program);
		break;
	case ATTACH_TRY_ISSM:
	case ATTACH_WAIT_ISSM:
		result =
			issm_open(attach, connection, port, request->operation == ATTACH_WAIT_ISSM);
		break;
	case ATTACH_EVENTS:
		result = events_open(attach, connection, node);
		break;
	default:
		return -EINVAL;
	}
	if (result && result != -EAGAIN)
		error_format(error, "gsad cannot take another program: %s", strerror(-result));
	return result;
}

void attach_accept(struct attach *attach, int fd)
{
	struct attach_reply reply = { 0 };
	struct attach_request request;
	struct host host;

	connections_poll(attach);

	reply.result = read_request(fd, &request, &reply.error);
	if (!reply.result)
		reply.result = find_host(attach, &request, &host, &reply.error);
	if (!reply.result && request.operation == ATTACH_DESCRIBE) {
		describe_node(attach, &host, request.member, &reply.node);
	} else if (!reply.result) {
		reply.result = open_port(attach, fd, &request, host.adapters[request.member],
					 &reply.error);
		if (!reply.result)
			return;
	}
	connection_reply(fd, &reply, -1);
	close(fd);
}

void attach_refuse(int fd, const char *reason)
{
	struct attach_reply reply = { 0 };

	reply.result = error_set(&reply.error, ENODEV, "%s", reason);
	connection_reply(fd, &reply, -1);
	close(fd);
}
