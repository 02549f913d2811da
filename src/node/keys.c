#include "gsad/node/keys.h"

#include "gsad/node/counters.h"
#include "gsad/node/tables.h"
#include "gsad/util/time.h"

enum mkey_protection {
	PROTECT_WRITES,
	PROTECT_KEY,   /* and a Get without the key reads it as 0 */
	PROTECT_READS, /* and a Get needs the key */
};

static uint16_t one_more(uint16_t violations)
{
	return violations == UINT16_MAX ? violations : (uint16_t)(violations + 1);
}

static bool has_mkey(const struct node_port *port, uint64_t key)
{
	return !port_info_m_key(port->info) || port_info_m_key(port->info) == key;
}

bool port_check_mkey(struct node_port *port, uint8_t method, uint64_t key, uint64_t now)
{
	uint8_t *info = port->info;

	/* Only an SMP can see the lease run out, so it needs no timer. */
	if (port->lease_end && now >= port->lease_end) {
		port_info_set_m_key_protection(info, PROTECT_WRITES);
		port->lease_end = 0;
	}
	if (has_mkey(port, key)) {
		port->lease_end = 0;
		return true;
	}
	if (method == UMAD_METHOD_GET && port_info_m_key_protection(info) < PROTECT_READS)
		return true;

	port_info_set_m_key_violations(info, one_more(port_info_m_key_violations(info)));
	if (!port->lease_end && port_info_m_key_lease(info))
		port->lease_end = now + port_info_m_key_lease(info) * SECOND;
	return false;
}

bool port_reveals_mkey(const struct node_port *port, uint64_t key)
{
	return has_mkey(port, key) || port_info_m_key_protection(port->info) < PROTECT_KEY;
}

void port_count_bad_pkey(struct node_port *port)
{
	port_info_set_pkey_violations(port->info, one_more(port_info_pkey_violations(port->info)));
}

void port_count_bad_qkey(struct node_port *port)
{
	port_info_set_qkey_violations(port->info, one_more(port_info_qkey_violations(port->info)));
}

int port_check_pkey(struct node_port *port, uint16_t pkey)
{
	int index = port_match_pkey(port, pkey);

	if (index < 0)
		port_count_bad_pkey(port);
	return index;
}

bool port_check_qkey(struct node_port *port, uint32_t qkey)
{
	if (qkey != UMAD_QKEY)
		port_count_bad_qkey(port);
	return qkey == UMAD_QKEY;
}

bool port_check_inbound(struct node_port *port, uint16_t pkey)
{
	/* The table stands for the sender here, who may claim no more than it is. */
	if (port_match_pkey(port, pkey ^ PKEY_FULL_MEMBER) >= 0)
		return true;
	counter_add(port, COUNTER_RCV_CONSTRAINT_ERRORS, 1);
	return false;
}

bool port_check_outbound(struct node_port *port, uint16_t pkey)
{
	if (port_match_pkey(port, pkey) >= 0)
		return true;
	counter_add(port, COUNTER_XMIT_CONSTRAINT_ERRORS, 1);
	return false;
}
