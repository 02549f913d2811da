/* A port's umad descriptor, and the agents that are registered on it. */
#pragma once

#include <infiniband/umad.h>

#include "gsad/core/dispatch.h"
#include "gsad/hw/scan.h"

struct umad_agent {
	uint32_t id;
	uint8_t mgmt_class;
	uint8_t version;
	uint32_t oui;
	const struct mad_class *claim; /* NULL for one that only sends */
};

struct umad_device {
	int fd;
	/* For the owner to fill in. The message lasts for the call. */
	void (*received)(struct umad_device *device, const struct ib_user_mad *umad, size_t length);
	size_t agent_count;
	struct umad_agent agents[UMAD_CA_MAX_AGENTS];
};

int umad_device_open(struct umad_device *device, const char *adapter, uint8_t number,
		     struct error *error);
void umad_device_close(struct umad_device *device);

int umad_device_claim(struct umad_device *device, const struct mad_class *mad_class);
void umad_device_release(struct umad_device *device, const struct mad_class *mad_class);

/* The agent to send @mad through, registered if need be; or a negative errno. */
int umad_device_agent(struct umad_device *device, const struct mad *mad);

bool umad_device_has_gsi(struct umad_device *device);

/* Returns 0, or the kernel's reason for refusing it. */
int umad_device_send(struct umad_device *device, const struct mad *mad);

/* Passes one message to received(). Returns 0 or a negative errno. */
int umad_device_receive(struct umad_device *device, int wait_ms);
