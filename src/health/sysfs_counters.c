#include "sysfs_counters.h"

#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <stdio.h>

#include "gsad/hw/sysfs.h"
#include "gsad/util/parse.h"

#define NET_CLASS "/sys/class/net"
#define LINE_SIZE 32
#define MAX_FAILURES 3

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

/* An unreadable counter must not pass for one that was reset. */
static bool read_counter(const char *directory, const char *name, enum counter counter,
			 uint64_t ceiling, struct counts *counts)
{
	char text[LINE_SIZE];
	uint64_t value;

	if (!sysfs_read(directory, name, text, sizeof(text)) ||
	    parse_number(text, UINT64_MAX, &value))
		return false;
	counts_set(counts, counter, value, ceiling);
	return true;
}

static void read_interface(const char *interface, struct counts *counts)
{
	char path[PATH_MAX + sizeof("/statistics")];

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		const char *name = counter_statistic(counter);

		if (!name)
			continue;
		snprintf(path, sizeof(path), "%s%s", interface,
			 counter == COUNTER_LINK_DOWNED ? "" : "/statistics");
		read_counter(path, name, counter, UINT64_MAX, counts);
	}
}

void read_sysfs_counters(struct counter_files *files, const struct hw_id *id, struct counts *counts)
{
	char path[PATH_MAX];

	if (id->link_layer != LINK_INFINIBAND) {
		if (find_interface(id, path))
			read_interface(path, counts);
		return;
	}
	snprintf(path, sizeof(path), "%s/counters", id->directory);
	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		uint8_t *failures = &files->failures[counter];

		if (*failures == MAX_FAILURES)
			continue;
		++*failures;
		if (read_counter(path, counter_table[counter].file, counter,
				 counter_ceiling(counter), counts))
			*failures = 0;
	}
}
