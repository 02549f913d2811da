/* The SA's state, and what a record's handler is given. */
#pragma once

#include "gsad/core/dispatch.h"
#include "gsad/sa/sa.h"
#include "gsad/util/tally.h"
#include "gsad/wire/sa.h"
#include "slot_table.h"

/*
 * Long work goes on in slices, with I/O in between. A unit is about a tenth of a microsecond:
 * a record looked at, or a hop followed.
 */
#define SLICE_WORK 10000
/* The first route to a switch costs the SM a search of all switches. */
#define SEARCH_WORK 250
/* Some seconds. A search ends if it finds nothing for so long. */
#define MAX_WORK (UINT64_C(5000) * SLICE_WORK)

struct sa {
	struct service service;
	struct port *port;
	struct node_set *nodes;
	const struct sm_view *sm;
	uint64_t sm_key;
	uint8_t rate_codes[WIDTH_2X + 1][SPEED_COUNT]; /* 0 until a path has had that rate */
	struct node_port **exits;		       /* of the route that was traced last */
	struct known_limits *known_limits;

	struct {
		struct list queue; /* of searches that take more than a slice */
		uint32_t count;
		struct timer timer;
	} jobs;

	struct {
		struct node_port **ports; /* NULL until a path's end is left open */
		uint32_t count;
	} ends;

	struct {
		struct slot_table groups; /* a group's slot gives its MLID */
		struct tally memberships; /* by port GUID, as the two below */
		uint32_t last_serial;	  /* in the MGIDs that the SA chooses */
		bool inherited;		  /* an earlier manager has left trees in the switches */
	} multicast;

	struct slot_table services;
	struct slot_table subscriptions;
	struct tally services_by_port, subscriptions_by_port;

	struct {
		struct logged_notice *log; /* NULL until somebody subscribes */
		uint64_t logged;
		struct list idle;  /* subscriptions that have seen the whole log */
		struct list ready; /* those that may have a Report to send */
		struct timer timer;
	} reports;
};

static inline struct timers *sa_timers(const struct sa *sa)
{
	return sa->port->core->timers;
}

/* Counts one more for @port, unless that is past both @limit and its reserve. */
static inline bool sa_take_one(struct tally *tally, const struct node_port *port, size_t limit)
{
	return !tally_take(tally, port->guid, 1, (struct quota){ limit, SA_PORT_RESERVE });
}

static inline uint64_t sa_prefix(const struct sa *sa)
{
	return port_info_gid_prefix(sa->sm->port->info);
}

static inline uint8_t sa_subnet_timeout(const struct sa *sa)
{
	return port_info_subnet_timeout(sa->sm->port->info);
}

/* The work that routes have cost since they had made @searches. */
static inline uint64_t sa_route_work(const struct sa *sa, uint32_t searches)
{
	return (uint64_t)(sa->sm->routes->searches - searches) * SEARCH_WORK;
}

/* The end port in service that has this GUID, or NULL. */
static inline struct node_port *sa_port_by_guid(const struct sa *sa, uint64_t guid)
{
	struct node_port *port = node_set_port_by_guid(sa->nodes, guid);

	return port && port->in_service ? port : NULL;
}

/* A request, and how far its answer has got. It holds all it needs to go on later. */
struct search {
	struct sa *sa;
	const struct record_handler *handler;
	const struct sa_record_type *type; /* of the records in the reply; NULL for InformInfo */
	const struct mad *request;	   /* not for visit() */
	struct mad *reply;
	struct node_port *requester;
	bool trusted;
	uint8_t method;
	uint32_t modifier;
	uint64_t mask;
	uint8_t wanted[SA_DATA_SIZE];

	uint64_t next, end;	 /* the positions that are left to visit */
	uint64_t work, found_at; /* so far, and when the last record was added */
	uint64_t patience;	 /* the most work between two records */
	uint32_t count;
	enum mad_status status; /* any but MAD_OK ends the search */
	struct list link;
};

/* One for each attribute. It never sends or frees. */
struct record_handler {
	uint16_t attribute;
	/* The components that search_offer() compares. Any other is up to the handler. */
	uint64_t matched;
	/* Checks a query and sets its positions. By default they are LIDs, by the first field. */
	enum mad_status (*begin)(struct search *search);
	/* Either of these offers the records at a position, or of the end port at that LID. */
	void (*visit)(struct search *search, uint64_t position);
	void (*visit_port)(struct search *search, struct node_port *port);
	/* Optional. They add the record to answer with. */
	enum mad_status (*set)(struct search *search);
	enum mad_status (*remove)(struct search *search);
};

extern const struct record_handler sa_class_port_info, sa_node_record, sa_port_record,
	sa_link_record, sa_switch_record, sa_lft_record, sa_mft_record, sa_guid_record,
	sa_pkey_record, sa_sl2vl_record, sa_vlarb_record, sa_sm_record, sa_path_record,
	sa_multipath_record, sa_member_record, sa_service_record, sa_inform_info, sa_inform_record;

#define search_has(search, record, field) (((search)->mask & SA_COMPONENT(record, field)) != 0)

/* Whether two records agree in the components of @mask. */
bool records_match(const struct layout *layout, uint64_t mask, const uint8_t *a, const uint8_t *b);

/* Limits the positions to the LID of @port; to none if that is NULL. */
void search_visit_only(struct search *search, const struct node_port *port);
/* The default begin(): the port that the record's first field names, or else all. */
enum mad_status search_begin_by_lid(struct search *search);

/* Whether the requester shares a partition with @port. */
bool search_sees(const struct search *search, const struct node_port *port);
/*
 * The same for one of an end port's ports.
 * The port number in @component counts on a switch only.
 */
bool search_selects_port(const struct search *search, const struct node_port *end_port,
			 const struct node_port *port, unsigned int component);
bool search_matches(struct search *search, const uint8_t *record);
void search_add(struct search *search, const uint8_t *record);
/* Adds the record if it matches. */
void search_offer(struct search *search, const uint8_t *record);

/* How many records fit in a reply. */
static inline uint32_t search_capacity(const struct search *search)
{
	return (uint32_t)(MAD_MAX_LENGTH - SA_HEADER_SIZE) / search->type->size;
}

/* Searches, now or as a job. */
enum mad_status search_run(struct search *search);
/* Gives the reply its final shape for @status, and returns that. */
enum mad_status search_finish(struct search *search, enum mad_status status);

void jobs_clear(struct sa *sa);
void services_clear(struct sa *sa);
