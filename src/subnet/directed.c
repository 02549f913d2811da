#include "directed.h"

#include "gsad/subnet/subnet.h"

static bool is_returning(const struct umad_smp *smp)
{
	return be16toh(smp->status) & UMAD_SMP_DIRECTION;
}

bool directed_starts_by_lid(const struct umad_smp *smp)
{
	return be16toh(is_returning(smp) ? smp->dr_dlid : smp->dr_slid) != LID_PERMISSIVE;
}

void subnet_take_back_hop(struct umad_smp *smp)
{
	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE && !directed_starts_by_lid(smp))
		smp->hop_ptr = (uint8_t)(smp->hop_ptr + (is_returning(smp) ? 1 : -1));
}

/* Where the directed part ends: here, or at the end of one more LID-routed part. */
static struct directed_step leave_path(__be16 last_lid)
{
	if (be16toh(last_lid) == LID_PERMISSIVE)
		return (struct directed_step){ STEP_ARRIVED, 0 };
	return (struct directed_step){ STEP_BY_LID, be16toh(last_lid) };
}

/* The hop pointer runs from 0 at the requester to hop_cnt + 1 at the responder, and back. */
struct directed_step directed_advance(struct umad_smp *smp, uint8_t in_port)
{
	if (smp->hop_cnt >= UMAD_SMP_MAX_HOPS || smp->hop_ptr > smp->hop_cnt + 1)
		return (struct directed_step){ STEP_INVALID, 0 };

	if (is_returning(smp)) {
		if (!smp->hop_ptr)
			return (struct directed_step){ STEP_ARRIVED, 0 };
		if (!--smp->hop_ptr)
			return leave_path(smp->dr_slid);
		return (struct directed_step){ STEP_BY_PORT, smp->return_path[smp->hop_ptr] };
	}

	if (smp->hop_ptr > smp->hop_cnt)
		return (struct directed_step){ STEP_ARRIVED, 0 };
	if (smp->hop_ptr)
		smp->return_path[smp->hop_ptr] = in_port;
	if (++smp->hop_ptr > smp->hop_cnt)
		return leave_path(smp->dr_dlid);
	return (struct directed_step){ STEP_BY_PORT, smp->initial_path[smp->hop_ptr] };
}
