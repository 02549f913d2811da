/*
 * The physical and logical state machines of both ends of a link. Training takes no time.
 * Each change raises its event.
 */
#pragma once

#include "gsad/node/node.h"

static inline bool link_is_up(const struct node_port *port)
{
	return port_state(port) > PORT_DOWN;
}

/* Sets the states as after power-on, and enables all that the port supports. */
void link_power_on(struct node_port *port);

struct link_abilities link_abilities(const struct node_port *port);
/* Enables those that are new; the others stay as a manager left them. */
void link_set_abilities(struct node_port *port, struct link_abilities abilities);

/* Makes the port able to run at @rate and below, and enables @rate. */
void link_support(struct node_port *port, struct link_rate rate);

/* The best that both ports have enabled, or 4xSDR. */
struct link_rate link_common_rate(const struct node_port *a, const struct node_port *b);

/* Plugs a cable into two free ports, or pulls it out. */
void link_connect(struct node_port *a, struct node_port *b, struct link_rate rate);
void link_disconnect(struct node_port *port);

/* Changes the best rate of a cable, and retrains. */
void link_set_cable(struct node_port *port, struct link_rate rate);

/* Stops or restores the signal on a cable. */
void link_set_cut(struct node_port *port, bool cut);

/* Takes the link down, puts this end in @state, and lets both train again if they can. */
void link_restart(struct node_port *port, enum physical_state state);

/* Moves a link that is up to Armed or Active. */
void link_advance(struct node_port *port, enum port_state state);

/* Off takes all links down and resets the node. They train again only once it is on. */
void node_set_power(struct node *node, bool on);
