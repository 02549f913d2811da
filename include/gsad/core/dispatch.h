/*
 * The dispatcher checks a MAD's length, versions, queue pair and method, routes responses to
 * transactions, and hands requests to the class that serves them. It builds and sends every reply.
 */
#pragma once

#include "gsad/core/port.h"

struct service;

/* A request and its reply. */
struct exchange {
	struct service *service;
	const struct mad *request; /* lasts until serve() returns */
	struct mad *reply;	   /* addressed, with its header filled in and the rest zero */
};

struct mad_class {
	const char *name;
	uint8_t id;
	uint8_t version;
	uint32_t oui;	  /* in the second vendor range */
	uint64_t methods; /* BIT(method) for each request method */
	bool rmpp;	  /* has messages of many segments */
	/* Optional: the key check. If it fails, it counts the drop and nothing is answered. */
	bool (*admit)(const struct exchange *exchange);
	/*
	 * Finds the attribute's handler, which fills in the reply. After MAD_DEFERRED the class
	 * owns exchange->reply, and later passes it to dispatch_reply() or mad_free(). Send, Trap
	 * and TrapRepress are answered only if serve() gives the reply a method.
	 */
	enum mad_status (*serve)(const struct exchange *exchange);
};

/* A class served on a port. Embedded in the class's state, if it has any. */
struct service {
	const struct mad_class *mad_class;
	struct node_port *local; /* the one end port that it serves, or NULL for all */
	struct port *port;	 /* NULL while stopped */
	struct list link;
};

/* Returns 0, or the transport's reason for refusing the claim. */
int service_start(struct service *service, struct port *port, const struct mad_class *mad_class,
		  struct node_port *local);
/* Does nothing to a zeroed or stopped one. */
void service_stop(struct service *service);

/* Takes a MAD that has arrived. Its buffer becomes the reply, so one can always be sent. */
void dispatch(struct port *port, struct mad *mad);

/* Turns a request into its reply, and sends nothing. For a class that defers none. */
void dispatch_in_place(struct port *port, struct mad *mad);

void dispatch_reply(struct port *port, struct mad *reply, enum mad_status status);
