#include "gsad/hw/path_service.h"

#include "gsad/io/log.h"

#define RIVAL_TEXT                                                                                \
	"another program, probably ibacm, answers the kernel's path requests too, and the first " \
	"answer counts; run \"systemctl disable --now ibacm.socket ibacm.service\""

static void requested(struct path_netlink *netlink, const struct path_request *request)
{
	struct path_service *service = container_of(netlink, struct path_service, netlink);
	struct path_port *port;

	list_for_each(port, &service->ports, link) {
		const struct hw_id *id = &port->hw->id;

		if (id->number == request->port && strcmp(id->device, request->device) == 0) {
			path_cache_resolve(&port->cache, &request->query, request->sequence);
			return;
		}
	}
	path_netlink_answer(netlink, request->sequence, NULL);
}

static void answer(struct path_cache *cache, uint32_t token, const uint8_t *record)
{
	path_netlink_answer(&container_of(cache, struct path_port, cache)->service->netlink, token,
			    record);
}

static int open_netlink(struct path_service *service, struct loop *loop, struct error *error)
{
	int err;

	if (hw_is_attached())
		return error_set(error, ENODEV, "the kernel asks no paths of a soft subnet");
	err = path_netlink_open(&service->netlink, loop, requested, error);
	if (err == -EPERM)
		error_format(error,
			     "answering the kernel needs CAP_NET_ADMIN; copy path-cache.conf into "
			     "/etc/systemd/system/gsad.service.d, as gsad(8) shows");
	if (!err && path_netlink_has_rival(&service->netlink))
		log_warning(RIVAL_TEXT);
	return err;
}

void path_service_init(struct path_service *service)
{
	*service = (struct path_service){ 0 };
	list_init(&service->ports);
}

void path_service_add(struct path_service *service, struct path_port *port,
		      const struct hw_link *link, struct sa_client *client, uint32_t capacity)
{
	if (list_empty(&service->ports) && open_netlink(service, link->loop, &service->trouble)) {
		log_warning("%s: not caching paths: %s", link->name, service->trouble.text);
		return;
	}
	*port = (struct path_port){
		.service = service,
		.hw = link,
		.cache = { .capacity = capacity, .answer = answer },
	};
	list_append(&service->ports, &port->link);
	path_cache_start(&port->cache, client);
}

void path_service_remove(struct path_port *port)
{
	if (!port->service)
		return;
	path_cache_stop(&port->cache);
	list_remove(&port->link);
	if (list_empty(&port->service->ports))
		path_netlink_close(&port->service->netlink);
	port->service = NULL;
}

const char *path_port_remark(const struct path_port *port)
{
	if (path_netlink_has_rival(&port->service->netlink))
		return RIVAL_TEXT;
	return path_cache_prefetch_trouble(&port->cache) ?: "";
}
