#include "errors.h"

#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <stdio.h>

#include "gsad/hw/sysfs.h"
#include "gsad/node/counters.h"
#include "gsad/util/parse.h"

#define NET_CLASS "/sys/class/net"
#define LINE_SIZE 32

/* All of PortCounters' errors but VL15Dropped, which rises on a sound link under a busy manager. */
#define for_each_error_counter(counter) \
	for (enum counter counter = 0; counter <= COUNTER_BUFFER_OVERRUNS; counter++)

static void note(struct health *health, enum counter counter, uint64_t value, uint64_t now)
{
	uint64_t ceiling = counter_file_ceiling(counter);

	if (counter == COUNTER_LINK_DOWNED)
		health_note_downs(health, MIN(value, ceiling), ceiling, now);
	else
		health_note_errors(health, counter_table[counter].file, MIN(value, ceiling),
				   ceiling, now);
}

void errors_from_port_counters(struct health *health, const uint8_t *port_counters, uint64_t now)
{
	for_each_error_counter(counter)
		note(health, counter,
		     field_get(&port_counters_layout.fields[counter], port_counters), now);
}

void errors_from_soft_port(struct health *health, const struct node_port *port, uint64_t now)
{
	for_each_error_counter(counter)
		note(health, counter, counter_read(port, counter, VIEW_NARROW, now), now);
}

/* An unreadable counter must not pass for one that was reset. */
static bool read_counter(const char *directory, const char *name, uint64_t *value)
{
	char text[LINE_SIZE];

	return sysfs_read(directory, name, text, sizeof(text)) &&
	       !parse_number(text, UINT64_MAX, value);
}

/* A VLAN, bond or bridge has the address of the interface under it. */
static bool is_stacked(const char *interface)
{
	char pattern[PATH_MAX];
	glob_t lower;

	snprintf(pattern, sizeof(pattern), "%s/lower_*", interface);
	if (glob(pattern, GLOB_NOSORT, NULL, &lower))
		return false;
	globfree(&lower);
	return true;
}

static bool has_address(const char *interface, const uint8_t address[static ETH_ALEN])
{
	char text[LINE_SIZE];
	struct ether_addr own;

	return sysfs_read(interface, "address", text, sizeof(text)) && ether_aton_r(text, &own) &&
	       memcmp(&own, address, ETH_ALEN) == 0;
}

/* Older kernels name no interface for an iWARP port, but its GID starts with that one's address. */
static bool find_interface(const struct hw_id *id, char path[static PATH_MAX])
{
	char name[IF_NAMESIZE + 1];
	uint8_t gid[GID_SIZE];
	bool found = false;
	glob_t all;

	if (sysfs_read(id->directory, "gid_attrs/ndevs/0", name, sizeof(name))) {
		snprintf(path, PATH_MAX, NET_CLASS "/%s", name);
		return true;
	}
	if (id->link_layer != LINK_IWARP || !sysfs_gid(id->directory, 0, gid) ||
	    glob(NET_CLASS "/*", 0, NULL, &all))
		return false;
	for (size_t i = 0; i < all.gl_pathc && !found; i++) {
		found = has_address(all.gl_pathv[i], gid) && !is_stacked(all.gl_pathv[i]);
		snprintf(path, PATH_MAX, "%s", all.gl_pathv[i]);
	}
	globfree(&all);
	return found;
}

static void read_interface(struct health *health, const char *interface, uint64_t now)
{
	static const char *const files[] = { "statistics/rx_errors", "statistics/rx_crc_errors",
					     "statistics/tx_errors" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (read_counter(interface, files[i], &value))
			health_note_errors(health, basename(files[i]), value, UINT64_MAX, now);
	if (read_counter(interface, "carrier_down_count", &value))
		health_note_downs(health, value, UINT64_MAX, now);
}

void errors_from_sysfs(struct health *health, const struct hw_id *id, uint64_t now)
{
	char path[PATH_MAX];
	uint64_t value;

	if (id->link_layer != LINK_INFINIBAND) {
		if (find_interface(id, path))
			read_interface(health, path, now);
		return;
	}
	snprintf(path, sizeof(path), "%s/counters", id->directory);
	for_each_error_counter(counter) if (read_counter(path, counter_table[counter].file, &value))
		note(health, counter, value, now);
}
