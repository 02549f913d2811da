/* Loads topologies for cmocka tests, and checks each against the contract. */
#pragma once

#include <string.h>

#include "support/fabric_flaw.h"
#include "support/test.h"

static struct fabric topology;
static struct error warnings; /* one to a line, each from its first colon */
static struct error error;

static inline void collect_warning(void *context UNUSED, const char *text)
{
	error_format(&warnings, "%s%s\n", warnings.text, strchr(text, ':'));
}

/* Returns "", or the error from its first colon. */
static inline const char *try_load(const char *source)
{
	const struct warner warner = { collect_warning, NULL };
	const char *flaw;

	fabric_free(&topology);
	*warnings.text = '\0';
	if (fabric_load(&topology, source, &warner, &error))
		return strchr(error.text, ':');
	flaw = fabric_flaw(&topology);
	if (flaw)
		fail_msg("%s", flaw);
	return "";
}

static inline void load(const char *source)
{
	assert_string_equal(try_load(source), "");
}

static inline unsigned int link_count(void)
{
	unsigned int ends = 0;

	for (uint32_t i = 0; i < topology.node_count; i++) {
		for (unsigned int port = 1; port <= topology.nodes[i].port_count; port++)
			ends += !!topology.nodes[i].ports[port].peer_port;
	}
	return ends / 2;
}

static inline const char *rate_of(uint32_t node, uint8_t port)
{
	static char name[LINK_RATE_NAME_SIZE];

	return link_rate_name(topology.nodes[node].ports[port].rate, name);
}
