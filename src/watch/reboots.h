/*
 * Knows a switch's reboot by its signs. Either the switch goes and is soon back, and its links
 * follow one by one; or it is back before it is missed, and its links are found to have bounced.
 */
#pragma once

#include "gsad/config/config.h"
#include "gsad/core/timer.h"
#include "gsad/fabric/fabric.h"
#include "gsad/util/list.h"

struct reboots {
	struct timers *timers;
	const struct config_fabric *config;
	struct map by_guid;
	struct list switches;
};

void reboots_start(struct reboots *reboots, struct timers *timers,
		   const struct config_fabric *config);
void reboots_stop(struct reboots *reboots);

/* @node is a switch. It has gone, or its link at @port to another switch has. */
void reboots_note_gone(struct reboots *reboots, const struct fabric *fabric,
		       const struct fabric_node *node);
void reboots_note_cut(struct reboots *reboots, const struct fabric_node *node, uint8_t port);

/* These say whether that makes a reboot of @node, and then how long ago it began. */
bool reboots_note_back(struct reboots *reboots, const struct fabric_node *node, uint64_t *age);
bool reboots_note_bounce(struct reboots *reboots, const struct fabric *fabric,
			 const struct fabric_port *port, uint64_t *age);

/* For a link that has come up. True, once, if that only completes a reboot. */
bool reboots_note_up(struct reboots *reboots, uint64_t guid, uint8_t port);
