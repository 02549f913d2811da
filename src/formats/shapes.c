/* Subnets made from a formula. Hosts come first, so that h0 gets LID 1, h1 LID 2 and so on. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gsad/node/host.h"
#include "gsad/util/escape.h"
#include "gsad/util/parse.h"
#include "reader.h"

#define MAX_SOURCE 64
#define MAX_NUMBERS 3
#define MAX_LEVELS 16
#define HOSTS_PER_RAIL_LEAF 32 /* half of a Quantum-2 */
#define FIRST_SWITCH_GUID UINT64_C(0x0002c90200000000)
#define FIRST_HOST_GUID UINT64_C(0x0002c90300000000)
#define HOST_GUID_STEP 0x10

struct plan {
	struct fabric *fabric;
	struct load *load;
	struct error *error;
	const char *source;
	uint32_t numbers[MAX_NUMBERS];
	struct link_rate rate;
	uint32_t hosts;
};

struct shape {
	const char *name;
	const char *usage;
	unsigned int number_count;
	int (*build)(struct plan *plan);
};

/* Adds the hosts, and the switches without their descriptions. */
static int add_nodes(struct plan *plan, double hosts, double switches, uint8_t radix)
{
	struct fabric *fabric = plan->fabric;

	if (hosts + switches > LID_UNICAST_MAX)
		return error_set(plan->error, E2BIG,
				 "%.15g hosts and %.15g switches are over the limit of %d LIDs",
				 hosts, switches, LID_UNICAST_MAX);
	plan->hosts = (uint32_t)hosts;
	for (uint32_t i = 0; i < (uint32_t)(hosts + switches); i++) {
		bool host = i < plan->hosts;
		struct fabric_node *node = fabric_add_node(
			fabric, host ? NODE_ADAPTER : NODE_SWITCH, host ? 1 : radix);

		if (!node)
			return error_no_memory(plan->error);
		node->have = PART_DESCRIPTION;
		node->vendor_id = OUI_MELLANOX;
		node->device_id = host ? DEVICE_CONNECTX6 : DEVICE_QUANTUM;
		if (host) {
			node->guid = FIRST_HOST_GUID + HOST_GUID_STEP * (i + 1);
			node->ports[1].guid = node->guid + 1;
			snprintf(node->description, sizeof(node->description), "h%u", i);
		} else {
			node->guid = FIRST_SWITCH_GUID + (i - plan->hosts + 1);
			node->ports[0].guid = node->guid;
			node->enhanced_port0 = true;
		}
		node->system_guid = node->guid;
	}
	fabric->have = PART_DESCRIPTION | PART_SUPPORTED;
	return 0;
}

static void cable(struct plan *plan, uint32_t a, uint32_t a_port, uint32_t b, uint32_t b_port)
{
	struct fabric_port *near = fabric_port_at(plan->fabric, a, a_port);
	struct fabric_port *far = fabric_port_at(plan->fabric, b, b_port);

	fabric_connect(near, far, plan->rate);
	fabric_port_support(near, plan->rate);
	fabric_port_support(far, plan->rate);
}

static void name_tier(struct fabric_node *nodes, uint32_t count, uint32_t level)
{
	static const char *const names[] = { "leaf", "spine", "core" };

	for (uint32_t i = 0; i < count; i++) {
		char *name = nodes[i].description;

		if (level < ARRAY_SIZE(names))
			snprintf(name, sizeof(nodes->description), "%s%u", names[level], i);
		else
			snprintf(name, sizeof(nodes->description), "tier%u-%u", level + 1, i);
	}
}

/*
 * Read a switch's index within its tier as digits. Its parents have the same index but for the
 * digit of weight @stride, and that digit picks the parent's port.
 */
static void cable_tier(struct plan *plan, uint32_t first, uint32_t count, uint32_t stride,
		       uint32_t children)
{
	uint32_t half = plan->numbers[1] / 2;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t eldest =
			first + count + i / (stride * children) * stride * half + i % stride;

		for (uint32_t up = 0; up < half; up++)
			cable(plan, first + i, half + up + 1, eldest + up * stride,
			      i / stride % children + 1);
	}
}

static int check_radix(const struct plan *plan, uint32_t radix, bool halved)
{
	if (radix > NODE_MAX_PORTS)
		return error_set(plan->error, E2BIG, "RADIX is over the limit of %d ports",
				 NODE_MAX_PORTS);
	return halved && radix % 2 ? error_set(plan->error, EINVAL, "RADIX must be even") : 0;
}

/* Half of a switch's ports lead down and half up, but for the top tier, where all lead down. */
static int build_fat_tree(struct plan *plan)
{
	uint32_t levels = plan->numbers[0], radix = plan->numbers[1], half = radix / 2;
	uint32_t per_leaf = levels == 1 ? radix : half;
	uint32_t first, stride = 1;
	double top = 1;
	int status;

	if (levels > MAX_LEVELS)
		return error_set(plan->error, E2BIG, "LEVELS is over the limit of %d", MAX_LEVELS);
	status = check_radix(plan, radix, levels > 1);
	if (status)
		return status;
	for (uint32_t level = 1; level < levels; level++)
		top *= half;
	status = add_nodes(plan, top * radix, top * (2 * levels - 1), (uint8_t)radix);
	if (status)
		return status;

	first = plan->hosts;
	for (uint32_t host = 0; host < plan->hosts; host++)
		cable(plan, host, 1, first + host / per_leaf, host % per_leaf + 1);
	for (uint32_t level = 0; level + 1 < levels; level++) {
		uint32_t count = 2 * (uint32_t)top;

		name_tier(&plan->fabric->nodes[first], count, level);
		cable_tier(plan, first, count, stride, level + 2 == levels ? radix : half);
		first += count;
		stride *= half;
	}
	name_tier(&plan->fabric->nodes[first], (uint32_t)top, levels - 1);
	return 0;
}

/* Every leaf to every spine. A leaf has as many ports for hosts, and those come first. */
static void cable_to_spines(struct plan *plan, uint32_t first_leaf, uint32_t leaves,
			    uint32_t first_spine, uint32_t spines)
{
	for (uint32_t leaf = 0; leaf < leaves; leaf++)
		for (uint32_t spine = 0; spine < spines; spine++)
			cable(plan, first_leaf + leaf, spines + spine + 1, first_spine + spine,
			      leaf + 1);
}

/* Hosts come in units. A unit has a leaf for each rail, which takes that adapter of each host. */
static int build_rail(struct plan *plan)
{
	uint32_t hosts = plan->numbers[0], rails = plan->numbers[1];
	uint32_t units, per_leaf, leaves, spines, first;
	int status;

	if (rails > HOST_MAX_ADAPTERS)
		return error_set(plan->error, E2BIG, "RAILS is over the limit of %d",
				 HOST_MAX_ADAPTERS);
	units = MIN((hosts - 1) / HOSTS_PER_RAIL_LEAF + 1, NODE_MAX_PORTS / rails);
	if (hosts > units * (NODE_MAX_PORTS / 2))
		return error_set(plan->error, E2BIG,
				 "HOSTS is over the limit of %u that two tiers hold with %u rails",
				 units * (NODE_MAX_PORTS / 2), rails);
	per_leaf = MAX(DIV_ROUND_UP(hosts, units), MIN(hosts, HOSTS_PER_RAIL_LEAF));
	leaves = DIV_ROUND_UP(hosts, per_leaf) * rails;
	spines = leaves > 1 ? per_leaf : 0;
	status =
		add_nodes(plan, hosts * rails, leaves + spines, (uint8_t)MAX(2 * per_leaf, leaves));
	if (status)
		return status;

	first = plan->hosts;
	for (uint32_t i = 0; i < plan->hosts; i++) {
		struct fabric_node *adapter = &plan->fabric->nodes[i];
		uint32_t host = i / rails, rail = i % rails;

		snprintf(adapter->description, sizeof(adapter->description), "h%u mlx5_%u", host,
			 rail);
		cable(plan, i, 1, first + host / per_leaf * rails + rail, host % per_leaf + 1);
	}
	name_tier(&plan->fabric->nodes[first], leaves, 0);
	name_tier(&plan->fabric->nodes[first + leaves], spines, 1);
	cable_to_spines(plan, first, leaves, first + leaves, spines);
	return 0;
}

/* A spine's upper ports lead to its like in each other group in turn, equally many to each. */
static void cable_groups(struct plan *plan, uint32_t first_spine, uint32_t groups, uint32_t half)
{
	uint32_t each = half / (groups - 1);

	for (uint32_t a = 0; a < groups; a++)
		for (uint32_t b = a + 1; b < groups; b++)
			for (uint32_t i = 0; i < half * each; i++)
				cable(plan, first_spine + a * half + i / each,
				      half + (b - 1) * each + i % each + 1,
				      first_spine + b * half + i / each,
				      half + a * each + i % each + 1);
}

/* Each group is a tree of two tiers. No route between hosts needs a third group. */
static int build_dragonfly(struct plan *plan)
{
	uint32_t groups = plan->numbers[0], radix = plan->numbers[1], half = radix / 2;
	uint32_t leaves = groups * half, first;
	int status;

	status = check_radix(plan, radix, true);
	if (status)
		return status;
	if (groups < 2 || groups > half + 1)
		return error_set(plan->error, EINVAL, "GROUPS must be from 2 to %u with %u ports",
				 half + 1, radix);
	status = add_nodes(plan, leaves * half, 2 * leaves, (uint8_t)radix);
	if (status)
		return status;

	first = plan->hosts;
	for (uint32_t host = 0; host < plan->hosts; host++)
		cable(plan, host, 1, first + host / half, host % half + 1);
	name_tier(&plan->fabric->nodes[first], leaves, 0);
	name_tier(&plan->fabric->nodes[first + leaves], leaves, 1);
	for (uint32_t leaf = first; leaf < first + leaves; leaf += half)
		cable_to_spines(plan, leaf, half, leaf + leaves, half);
	cable_groups(plan, first + leaves, groups, half);
	return 0;
}

/* A ring takes two ports, forwards and then backwards. Any other axis is a pair, and takes one. */
struct axis {
	char name;
	uint32_t size;
	bool ring;
};

static void build_grid_switch(struct plan *plan, uint32_t index, const struct axis *axes,
			      size_t axis_count)
{
	uint32_t self = plan->hosts + index, stride = plan->hosts, port = 1;
	struct fabric_node *node = &plan->fabric->nodes[self];

	for (const struct axis *axis = axes; axis < axes + axis_count; axis++) {
		size_t used = strlen(node->description);
		uint32_t here, next;

		stride /= axis->size;
		here = index / stride % axis->size;
		next = (here + 1) % axis->size;
		snprintf(node->description + used, sizeof(node->description) - used, "%c%u",
			 axis->name, here);
		if (next != here)
			cable(plan, self, port, self - here * stride + next * stride,
			      port + axis->ring);
		port += 1 + axis->ring;
	}
	cable(plan, self, port, index, 1);
}

/* One switch with one host at each address. */
static int build_grid(struct plan *plan, const struct axis *axes, size_t axis_count)
{
	uint32_t ports = 1, hops = 2;
	double count = 1;
	int status;

	for (size_t i = 0; i < axis_count; i++) {
		count *= axes[i].size;
		ports += 1 + axes[i].ring;
		hops += axes[i].size / 2;
	}
	status = add_nodes(plan, count, count, (uint8_t)ports);
	if (status)
		return status;
	for (uint32_t i = 0; i < plan->hosts; i++)
		build_grid_switch(plan, i, axes, axis_count);
	if (hops > DR_PATH_MAX_HOPS)
		load_warn(plan->load, NULL, 0,
			  "%s: hosts are up to %u hops apart, and directed routes reach only %d",
			  plan->source, hops, DR_PATH_MAX_HOPS);
	return 0;
}

static int build_torus(struct plan *plan)
{
	const struct axis axes[] = {
		{ 'x', plan->numbers[0], true },
		{ 'y', plan->numbers[1], true },
		{ 'z', plan->numbers[2], true },
	};

	return build_grid(plan, axes, ARRAY_SIZE(axes));
}

static int build_tofu(struct plan *plan)
{
	const struct axis axes[] = {
		{ 'x', plan->numbers[0], true },
		{ 'y', plan->numbers[1], true },
		{ 'z', plan->numbers[2], true },
		{ 'a', 2, false },
		{ 'b', 3, true },
		{ 'c', 2, false },
	};

	return build_grid(plan, axes, ARRAY_SIZE(axes));
}

static const struct shape shapes[] = {
	{ "fat-tree", "LEVELS,RADIX", 2, build_fat_tree },
	{ "rail", "HOSTS,RAILS", 2, build_rail },
	{ "dragonfly+", "GROUPS,RADIX", 2, build_dragonfly },
	{ "torus", "X,Y,Z", 3, build_torus },
	{ "tofu", "X,Y,Z", 3, build_tofu },
};

static const struct shape *find_shape(const char *source)
{
	size_t length = strcspn(source, ":");

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		if (length == strlen(shapes[i].name) &&
		    !strncasecmp(source, shapes[i].name, length))
			return &shapes[i];
	}
	return NULL;
}

/* A mistyped shape counts too, for the sake of a better message than "no such file". */
bool shape_is_named(const char *source)
{
	bool colon = source[strcspn(source, ":/.")] == ':';

	if (colon && find_shape(source))
		return true;
	return (colon || find_shape(source)) && access(source, F_OK);
}

static char *next_argument(char **rest)
{
	char *argument = strsep(rest, ",");

	return argument ? argument + strspn(argument, " ") : NULL;
}

static int parse_arguments(struct plan *plan, const struct shape *shape, const char *source)
{
	char copy[MAX_SOURCE], *rest = copy;
	bool whole = snprintf(copy, sizeof(copy), "%s", source) < (int)sizeof(copy);

	strsep(&rest, ":");
	for (unsigned int i = 0; i < shape->number_count; i++) {
		const char *argument = next_argument(&rest);
		uint64_t number = 0;
		int status = argument ? parse_number(argument, UINT32_MAX, &number) : -EINVAL;

		if (status == -ERANGE)
			return error_set(plan->error, E2BIG, "%s is over the limit of %d LIDs",
					 argument, LID_UNICAST_MAX);
		if (status || !number || !whole)
			return error_set(plan->error, EINVAL,
					 "expected %s:%s[,RATE], with numbers from 1", shape->name,
					 shape->usage);
		plan->numbers[i] = (uint32_t)number;
	}
	if (rest && link_rate_parse(rest + strspn(rest, " "), &plan->rate))
		return error_set(plan->error, EINVAL,
				 "expected %s:%s[,RATE], with a rate such as 4xHDR", shape->name,
				 shape->usage);
	return 0;
}

int shape_build(struct load *load)
{
	const char *source = load->path;
	struct error *error = load->error;
	const struct shape *shape = find_shape(source);
	char name[ESCAPED_SIZE(MAX_SOURCE)];
	struct plan plan = {
		.fabric = load->fabric,
		.load = load,
		.error = error,
		.source = escape_text(name, sizeof(name), source, MAX_SOURCE),
		.rate = { WIDTH_4X, SPEED_HDR },
	};
	int status;

	if (!shape)
		return error_set(
			error, ENOENT,
			"%s: no such file or shape; the shapes are fat-tree:LEVELS,RADIX, "
			"rail:HOSTS,RAILS, dragonfly+:GROUPS,RADIX, torus:X,Y,Z and tofu:X,Y,Z",
			name);
	status = parse_arguments(&plan, shape, source);
	if (!status)
		status = shape->build(&plan);
	if (status)
		error_format(error, "%s: %s", name, error->text);
	return status;
}
