/* A port's umad descriptor, and the agents that are registered on it. */
#pragma once

#include <infiniband/umad.h>

#include "gsad/core/dispatch.h"
#include "gsad/hw/link.h"

struct umad_agent {
	uint32_t id;
	uint8_t mgmt_class;
	uint8_t version;
	uint32_t oui;
	const struct mad_class *claim; /* NULL for one that only sends */
};

struct umad_device {
	int fd;
	size_t agent_count;
	struct umad_agent agents[UMAD_CA_MAX_AGENTS];
};

int umad_device_open(struct umad_device *device, const struct hw_link *link, struct error *error);
void umad_device_close(struct umad_device *device);

int umad_device_claim(struct umad_device *device, const struct mad_class *mad_class);
void umad_device_release(struct umad_device *device, const struct mad_class *mad_class);

/* The agent to send @mad through, registered if need be; or NULL. */
const struct umad_agent *umad_device_agent(struct umad_device *device, const struct mad *mad);

bool umad_device_has_gsi(struct umad_device *device);

/*
 * What to add to a length for umad_send() and umad_recv(). They assume the header of before 2007
 * until umad_open_port() has succeeded once, and we may have opened the device without it.
 */
static inline int umad_header_skew(void)
{
	return (int)(sizeof(struct ib_user_mad) - umad_size());
}
