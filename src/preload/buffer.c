/* A umad buffer's fields. The real accessors use an old layout until the real open has run. */
#include <infiniband/umad.h>

size_t umad_size(void)
{
	return sizeof(struct ib_user_mad);
}

void *umad_get_mad(void *umad)
{
	return ((struct ib_user_mad *)umad)->data;
}

ib_mad_addr_t *umad_get_mad_addr(void *umad)
{
	return &((struct ib_user_mad *)umad)->addr;
}

int umad_status(void *umad)
{
	return (int)((struct ib_user_mad *)umad)->status;
}

int umad_set_addr_net(void *umad, __be16 dlid, __be32 dqp, int sl, __be32 qkey)
{
	ib_mad_addr_t *address = umad_get_mad_addr(umad);

	address->lid = dlid;
	address->qpn = dqp;
	address->sl = (uint8_t)sl;
	address->qkey = qkey;
	return 0;
}

int umad_set_addr(void *umad, int dlid, int dqp, int sl, int qkey)
{
	return umad_set_addr_net(umad, htobe16((uint16_t)dlid), htobe32(dqp), sl, htobe32(qkey));
}

int umad_set_grh(void *umad, void *mad_addr)
{
	ib_mad_addr_t *address = umad_get_mad_addr(umad);
	const ib_mad_addr_t *route = mad_addr;

	address->grh_present = route != NULL;
	if (route) {
		address->ib_gid = route->ib_gid;
		address->hop_limit = route->hop_limit;
		address->traffic_class = route->traffic_class;
		/* Despite its type, this call takes it in host order. */
		address->flow_label = htobe32(route->flow_label);
	}
	return 0;
}

int umad_set_pkey(void *umad, int pkey_index)
{
	umad_get_mad_addr(umad)->pkey_index = (uint16_t)pkey_index;
	return 0;
}

int umad_get_pkey(void *umad)
{
	return umad_get_mad_addr(umad)->pkey_index;
}
