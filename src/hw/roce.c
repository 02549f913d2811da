#include <infiniband/umad_types.h>
#include <netinet/in.h>
#include <stdio.h>

#include "gsad/hw/link.h"
#include "gsad/hw/sysfs.h"

#define ROCE_HOP_LIMIT 64

static bool is_ipv4(const uint8_t gid[static GID_SIZE])
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	return IN6_IS_ADDR_V4MAPPED(&address);
}

/* An unused entry has no type. */
static bool is_routable(const char *directory, unsigned int index)
{
	char name[sizeof("gid_attrs/types/255")], type[sizeof("IB/RoCE v1\n")];

	snprintf(name, sizeof(name), "gid_attrs/types/%hhu", (uint8_t)index);
	sysfs_read(directory, name, type, sizeof(type));
	return strcmp(type, "RoCE v2") == 0;
}

static int common_prefix(const uint8_t *a, const uint8_t *b)
{
	int bits = 0;

	while (bits < 8 * GID_SIZE && bits_get(a, bits, 1) == bits_get(b, bits, 1))
		bits++;
	return bits;
}

int hw_link_address(const struct hw_link *link, const uint8_t gid[static GID_SIZE],
		    struct mad_address *peer, uint8_t source[static GID_SIZE])
{
	const char *directory = link->id.directory;
	uint8_t own[GID_SIZE];
	int best = -1;

	*peer = (struct mad_address){
		.qp = QP_GSI,
		.qkey = UMAD_QKEY,
		.global = true,
		.hop_limit = ROCE_HOP_LIMIT,
	};
	memcpy(peer->gid, gid, GID_SIZE);
	for (unsigned int i = 0; i <= UINT8_MAX && sysfs_gid(directory, i, own); i++) {
		if (is_ipv4(own) != is_ipv4(gid) || common_prefix(own, gid) <= best ||
		    !is_routable(directory, i))
			continue;
		best = common_prefix(own, gid);
		peer->gid_index = (uint8_t)i;
		memcpy(source, own, GID_SIZE);
	}
	return best < 0 ? -EADDRNOTAVAIL : 0;
}
