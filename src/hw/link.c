#include "gsad/hw/link.h"

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <unistd.h>

#include "gsad/hw/sysfs.h"
#include "reading.h"

#define DEFAULT_POLL_INTERVAL SECOND
/* Each P_Key costs a command to the firmware, and a port has a hundred or more. */
#define POLLS_PER_FULL_READING 6

/* In the order in which a port that bounces would have raised them. */
static const enum port_event event_order[] = {
	EVENT_LINK_DOWN,   EVENT_LINK_UP,   EVENT_LID_CHANGE,	     EVENT_GID_CHANGE,
	EVENT_PKEY_CHANGE, EVENT_SM_CHANGE, EVENT_CLIENT_REREGISTER, EVENT_ACTIVE,
};

static void notify(struct hw_link *link, enum port_event event)
{
	struct port_listener *listener;

	list_for_each_safe(listener, &link->listeners, link)
		listener->event(listener, link->local, event);
	if (link->port)
		port_notify(link->port, link->local, event);
}

static void update_mirror(struct hw_link *link)
{
	link->rate = link->last->rate;
	link->requires_grh = link->last->requires_grh;
	mirror_update(link->local, link->last);
}

/* Updates the mirror, and raises @events and those that the changes imply. */
static void refresh(struct hw_link *link, enum reading_extent extent, uint64_t events)
{
	struct hw_reading reading = *link->last;
	int err = hw_read(&link->id, link->verbs, extent, &reading);

	/*
	 * With no events to say otherwise, a manager that has changed this much has changed more.
	 */
	if (!err && !link->verbs && extent == READ_LINK && reading_events(link->last, &reading))
		err = hw_read(&link->id, NULL, READ_ALL, &reading);
	if (err) {
		hw_link_lose(link);
		return;
	}
	events |= reading_events(link->last, &reading);
	*link->last = reading;
	update_mirror(link);

	for (size_t i = 0; i < ARRAY_SIZE(event_order); i++)
		if (events & BIT(event_order[i]))
			notify(link, event_order[i]);
}

static void poll_due(struct timer *timer)
{
	hw_link_poll(container_of(timer, struct hw_link, poll_timer));
}

static void schedule_poll(struct hw_link *link)
{
	struct timers *timers = &link->loop->timers;

	if (link->verbs || link->gone)
		timer_stop(timers, &link->poll_timer);
	else
		timer_start(timers, &link->poll_timer, link->poll_interval, poll_due);
}

void hw_link_poll(struct hw_link *link)
{
	bool full = !link->verbs && ++link->polls % POLLS_PER_FULL_READING == 0;

	if (!link->gone)
		refresh(link, full ? READ_ALL : READ_LINK, 0);
	schedule_poll(link);
}

void hw_link_set_poll_interval(struct hw_link *link, uint64_t interval)
{
	link->poll_interval = interval;
	schedule_poll(link);
}

void hw_link_set_limits(struct hw_link *link, const struct gsa_settings *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(link->limits); i++) {
		link->limits[i].answers_per_second = settings->answer_rate;
		link->limits[i].bytes_per_second = settings->answer_bytes;
	}
}

bool hw_link_may_answer(struct hw_link *link, const struct mad_address *sender, size_t length)
{
	uint64_t now = timers_now(&link->loop->timers);

	if (!answer_limit_admit(&link->limits[QP_GSI], sender, now))
		return false;
	answer_limit_charge(&link->limits[QP_GSI], sender, length, now);
	return true;
}

void hw_link_lose(struct hw_link *link)
{
	if (link->gone)
		return;
	link->gone = true;
	if (link->verbs_event)
		event_del(link->verbs_event);
	schedule_poll(link);
	if (link->lost)
		link->lost(link);
}

static uint64_t verbs_events(enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_PORT_ERR:
		return BIT(EVENT_LINK_DOWN);
	case IBV_EVENT_PORT_ACTIVE:
		return BIT(EVENT_ACTIVE);
	case IBV_EVENT_LID_CHANGE:
		return BIT(EVENT_LID_CHANGE);
	case IBV_EVENT_GID_CHANGE:
		return BIT(EVENT_GID_CHANGE);
	case IBV_EVENT_PKEY_CHANGE:
		return BIT(EVENT_PKEY_CHANGE);
	case IBV_EVENT_SM_CHANGE:
		return BIT(EVENT_SM_CHANGE);
	case IBV_EVENT_CLIENT_REREGISTER:
		return BIT(EVENT_CLIENT_REREGISTER);
	default:
		return 0;
	}
}

static void verbs_readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct hw_link *link = context;
	struct ibv_async_event event;
	uint64_t events;

	if (ibv_get_async_event(link->verbs, &event)) {
		if (errno != EAGAIN && errno != EINTR)
			hw_link_lose(link);
		return;
	}
	ibv_ack_async_event(&event);
	events = verbs_events(event.event_type);
	if (event.event_type == IBV_EVENT_DEVICE_FATAL)
		hw_link_lose(link);
	else if (events && event.element.port_num == link->id.number)
		refresh(link, READ_ALL, events);
}

static void close_verbs(struct hw_link *link)
{
	if (link->verbs_event)
		event_free(link->verbs_event);
	if (link->verbs)
		ibv_close_device(link->verbs);
	link->verbs_event = NULL;
	link->verbs = NULL;
}

/* libibverbs keeps the name that it saw first, and udev renames devices soon after they come. */
static bool is_named(const struct ibv_device *device, const char *name)
{
	char current[HW_DEVICE_NAME_SIZE + 1];

	return sysfs_read(device->dev_path, "ibdev", current, sizeof(current)) &&
	       strcmp(current, name) == 0;
}

/* After a failed open libibverbs waits five seconds for udev, and the whole loop with it. */
static bool can_open(const struct ibv_device *device)
{
	char path[sizeof(DEVICE_DIRECTORY "/") + sizeof(device->dev_name)];
	int fd;

	snprintf(path, sizeof(path), DEVICE_DIRECTORY "/%s", device->dev_name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	return fd >= 0 && !close(fd);
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *verbs = NULL;

	if (!devices)
		return NULL;
	for (struct ibv_device **device = devices; *device && !verbs; device++)
		if (is_named(*device, name) && can_open(*device))
			verbs = ibv_open_device(*device);
	ibv_free_device_list(devices);
	return verbs;
}

/* If this fails, the link is polled. */
static void open_verbs(struct hw_link *link)
{
	if (strncmp(link->id.directory, HW_SYSFS_CLASS, strlen(HW_SYSFS_CLASS)) != 0)
		return;
	link->verbs = open_device(link->id.device);
	if (!link->verbs)
		return;
	link->verbs_event = event_new(link->loop->base, link->verbs->async_fd, EV_READ | EV_PERSIST,
				      verbs_readable, link);
	if (!link->verbs_event || fcntl(link->verbs->async_fd, F_SETFL, O_NONBLOCK) ||
	    event_add(link->verbs_event, NULL))
		close_verbs(link);
}

void hw_link_check(struct hw_link *link)
{
	if (link->gone)
		return;
	if (link->verbs) {
		/* Soft devices unlist this first, and then wait in silence for us to close. */
		if (access(link->verbs->device->dev_path, F_OK))
			hw_link_lose(link);
		return;
	}
	open_verbs(link);
	if (link->verbs)
		refresh(link, READ_ALL, 0);
	schedule_poll(link);
}

static int take_first_reading(struct hw_link *link, struct error *error)
{
	link->last = calloc(1, sizeof(*link->last));
	if (!link->last)
		return error_no_memory(error);
	if (hw_read(&link->id, link->verbs, READ_ALL, link->last))
		return error_set(error, ENODEV, "%s: cannot read the port's state", link->name);
	link->local = mirror_create(&link->id, link->last);
	if (!link->local)
		return error_no_memory(error);
	update_mirror(link);
	return 0;
}

int hw_link_open(struct hw_link **opened, struct loop *loop, const struct hw_id *id,
		 struct error *error)
{
	struct hw_link *link;
	int err;

	if (id->link_layer == LINK_OMNI_PATH)
		return error_set(
			error, EOPNOTSUPP,
			"%s/%u: left alone, since Omni-Path's management is not InfiniBand's",
			id->device, id->number);
	link = malloc(sizeof(*link));
	if (!link)
		return error_no_memory(error);
	*link = (struct hw_link){ .id = *id, .loop = loop, .poll_interval = DEFAULT_POLL_INTERVAL };
	snprintf(link->name, sizeof(link->name), "%s/%u", id->device, id->number);
	list_init(&link->listeners);

	/* Events first, so that no change falls between the reading and them. */
	open_verbs(link);
	err = take_first_reading(link, error);
	if (err) {
		hw_link_close(link);
		return err;
	}
	schedule_poll(link);
	*opened = link;
	return 0;
}

void hw_link_close(struct hw_link *link)
{
	if (!link)
		return;
	timer_stop(&link->loop->timers, &link->poll_timer);
	close_verbs(link);
	if (link->local)
		node_destroy(link->local->node);
	free(link->last);
	free(link);
}
