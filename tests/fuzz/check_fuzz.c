/*
 * Files of accepted findings; and the checks, diff and the reports, on a small fabric that the
 * input has damaged.
 */
#include <unistd.h>

#include "fuzz/directory.h"
#include "fuzz/input.h"
#include "fuzz/message.h"
#include "fuzz/record.h"
#include "gsad/check/diff.h"
#include "gsad/formats/accepted.h"
#include "gsad/formats/load.h"
#include "gsad/formats/snapshot.h"
#include "gsad/sa_client/client.h"
#include "gsad/wire/sa.h"
#include "support/scratch.h"
#include "support/sim_discover.h"

static struct fabric_port *take_port(struct input *input, const struct fabric *fabric)
{
	struct fabric_node *node = &fabric->nodes[take_byte(input) % fabric->node_count];

	return &node->ports[1 + take_byte(input) % node->port_count];
}

static void unplug(const struct fabric *fabric, struct fabric_port *port)
{
	if (port->peer_port)
		fabric_peer(fabric, port)->peer_port = 0;
	port->peer_port = 0;
	port->state = PORT_DOWN;
}

static void recable(struct input *input, const struct fabric *fabric, struct fabric_port *port)
{
	struct fabric_port *other = take_port(input, fabric);

	unplug(fabric, port);
	unplug(fabric, other);
	if (port != other)
		fabric_connect(port, other,
			       (struct link_rate){ WIDTH_4X, take_byte(input) % SPEED_COUNT });
}

static void count(struct input *input, struct fabric_port *port)
{
	enum counter counter = take_byte(input) % MAIN_COUNTERS;

	if (!port->counters)
		port->counters = calloc(1, sizeof(*port->counters));
	if (port->counters)
		counts_set(port->counters, counter, BIT(take_byte(input) % 64),
			   counter_ceiling(counter));
}

static void configure(struct input *input, struct fabric *fabric, struct fabric_port *port)
{
	uint8_t info[MAD_SIZE] = { 0 };

	port_info_set_state(info, PORT_ACTIVE);
	take_patches(input, info);
	fabric_set_port_info(fabric, fabric_end_port(fabric, port), info);
	fabric_set_port_info(fabric, port, info);
	fabric_set_pkey(port, 0, take_word(input));
}

static void relabel(struct input *input, struct fabric_node *node)
{
	node->guid += take_byte(input);
	node->firmware.major = take_byte(input);
	node->have |= PART_FIRMWARE;
	for (size_t i = 0; i < 4; i++)
		node->description[i] = (char)take_byte(input);
}

static void misroute(struct input *input, const struct fabric_port *port, struct fabric_node *node,
		     bool multicast)
{
	if (multicast && node->mft_size)
		node->mft[0] ^= (uint16_t)BIT(port->number % PORTS_PER_MFT_MASK);
	else if (node->lft_size)
		node->lft[take_byte(input) % node->lft_size] = take_byte(input) ?: port->number;
}

static void damage(struct input *input, struct fabric *fabric)
{
	struct fabric_port *port = take_port(input, fabric);
	uint8_t choice = take_byte(input), detail = choice / 8;

	if (choice % 8 == 0)
		recable(input, fabric, port);
	else if (choice % 8 == 1)
		unplug(fabric, port);
	else if (choice % 8 == 2)
		count(input, port);
	else if (choice % 8 == 3)
		misroute(input, port, fabric_node_of(fabric, port), detail & 1);
	else if (choice % 8 == 4)
		configure(input, fabric, port);
	else if (choice % 8 == 5)
		relabel(input, fabric_node_of(fabric, port));
	else if (choice % 8 == 6)
		fabric_add_gap(fabric, (struct fabric_gap){
					       port->node, port->number, .part = 1 << detail % 13,
					       .reason = take_byte(input) % GAP_REASONS });
	else
		fabric_add_manager(fabric,
				   (struct fabric_manager){ port->node,
							    fabric_end_port(fabric, port)->number,
							    .state = detail % 4 });
}

static void require_acceptance(struct findings *findings)
{
	const char *path = scratch_text("");
	struct accepted accepted;
	struct error error;

	require(!accepted_append(path, findings, &error));
	if (!accepted_read(&accepted, path, &error))
		accepted_remove(&accepted, findings);
	require(fuzz_starved || !findings->count);
	accepted_free(&accepted);
}

static void judge(const struct check_input *input, const struct fabric *before)
{
	struct findings changes = { 0 };
	struct check_result result;

	if (!check_fabric(input, &result)) {
		require_clean_reports(input->fabric, &result);
		require_acceptance(&result.findings);
	}
	check_result_free(&result);
	diff_fabrics(before, input->fabric, &changes);
	findings_free(&changes);
}

static void join_broadcast_group(struct sim *sim, struct node_port *port)
{
	struct sim_message join =
		sim_request(sim, port, port_lid(sim->subnet->origin), UMAD_CLASS_SUBN_ADM,
			    UMAD_METHOD_SET, UMAD_SA_ATTR_MCMEMBER_REC, 0);
	uint8_t gid[GID_SIZE], *record = join.data + SA_HEADER_SIZE;

	port_gid(port, gid);
	member_record_set_port_gid(record, gid);
	gid_make(gid, 0xff12401bffff0000, UINT32_MAX);
	member_record_set_mgid(record, gid);
	member_record_set_join_state(record, 1);
	sa_header_set_mask(join.data, SA_COMPONENT(member_record, mgid) |
					      SA_COMPONENT(member_record, port_gid) |
					      SA_COMPONENT(member_record, join_state));
	require(!sim_status(sim, &join));
}

/* As `ibquery snapshot` finds it, with tables, and with all hosts in a group. */
static void save_snapshot(const char *shape, const char *path)
{
	static struct sim sim;
	struct discovery_request request;
	struct sa_client client;
	struct fabric fabric = { 0 };
	struct error error;

	sim_start(&sim, shape, false);
	node_set_for_each(node, &sim.subnet->nodes)
		if (!node_is_switch(node))
			join_broadcast_group(&sim, &node->ports[1]);
	sa_client_init(&client, &sim.subnet->port, sim.subnet->origin);
	client.sm_key = 1;
	request = sim_discovery(&sim.subnet->port, sim.subnet->origin, PARTS_ALL);
	request.sa = &client;
	require(!sim_discover(&sim, &fabric, &request) && fabric.member_count);
	sa_client_close(&client);
	require(!snapshot_save(&fabric, path, &error));
	fabric_free(&fabric);
	sim_stop(&sim);
}

static const char *source_of(const char *shape, bool routed, char path[static PATH_MAX])
{
	if (!routed)
		return shape;
	if (access(directory_path(shape, path), F_OK))
		save_snapshot(shape, path);
	return path;
}

static void run_script(struct input *input)
{
	static const char *const shapes[] = { "fat-tree:2,4", "fat-tree:3,4", "torus:3,2,1",
					      "rail:3,3" };
	char names[][3] = { "h0", "h2" }, *hosts[] = { names[0], names[1] }, path[PATH_MAX];
	const struct host_set job = { hosts, ARRAY_SIZE(hosts) };
	uint8_t choice = take_byte(input);
	const char *source = source_of(shapes[choice / 4 % ARRAY_SIZE(shapes)], choice & 16, path);
	struct fabric fabrics[2] = { 0 };
	struct error error;

	if (!fabric_load(&fabrics[0], source, NULL, &error) &&
	    !fabric_load(&fabrics[1], source, NULL, &error)) {
		while (input->left)
			damage(input, &fabrics[take_byte(input) % 2]);
		fabrics[0].taken_at = SECOND;
		fabrics[1].taken_at = 2 * SECOND;
		fabrics[1].have |= PART_PORT_INFO | PART_COUNTERS | PART_PKEYS | PART_FIRMWARE;
		if (!fabric_index(&fabrics[0]) && !fabric_index(&fabrics[1]))
			judge(&(struct check_input){ .fabric = &fabrics[1],
						     .earlier = choice & 1 ? &fabrics[0] : NULL,
						     .baseline = choice & 2 ? &fabrics[0] : NULL,
						     .hosts = choice & 32 ? &job : NULL },
			      &fabrics[0]);
	}
	fabric_free(&fabrics[0]);
	fabric_free(&fabrics[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct accepted accepted;
	struct error error;

	if (accepted_read(&accepted, scratch_file(data, size), &error))
		require_clean(error.text);
	accepted_free(&accepted);
	run_script(&(struct input){ data, size });
	return 0;
}
