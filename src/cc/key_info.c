#include "attribute.h"
#include "gsad/util/time.h"

bool cc_key_admits(struct cc_key *key, uint8_t method, uint64_t given, uint64_t now)
{
	/* Only a MAD can see the lease run out, so it needs no timer. */
	if (key->lease_end && now >= key->lease_end) {
		key->protects_reads = false;
		key->lease_end = 0;
	}
	if (!key->value || given == key->value) {
		key->lease_end = 0;
		return true;
	}
	if (method == UMAD_METHOD_GET && !key->protects_reads)
		return true;

	if (key->violations < UINT16_MAX)
		key->violations++;
	if (!key->lease_end && key->lease)
		key->lease_end = now + key->lease * SECOND;
	return false;
}

static void get_key_info(const struct cc_request *request UNUSED, const struct cc_port *port,
			 uint8_t *out)
{
	cc_key_info_set_key(out, port->key.value);
	cc_key_info_set_protect(out, port->key.protects_reads);
	cc_key_info_set_lease(out, port->key.lease);
	cc_key_info_set_violations(out, port->key.violations);
}

static enum mad_status set_key_info(const struct cc_request *request UNUSED, struct cc_port *port,
				    const uint8_t *in)
{
	port->key = (struct cc_key){
		.value = cc_key_info_key(in),
		.protects_reads = cc_key_info_protect(in),
		.lease = cc_key_info_lease(in),
		.violations = cc_key_info_violations(in),
	};
	return MAD_OK;
}

const struct cc_attribute cc_key_info = {
	.id = CC_KEY_INFO,
	.get = get_key_info,
	.set = set_key_info,
};
