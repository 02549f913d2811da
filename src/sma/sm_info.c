/* For the built-in SM and replayed ones. Any other registers for SMInfo, and answers first. */
#include "attribute.h"

static enum mad_status get_sm_info(const struct sma_request *request, uint8_t *out)
{
	const struct replayed_sm *replayed = &request->port->replayed_sm;

	if (!request->sm || (request->sm->port != request->port && !replayed->present))
		return MAD_BAD_ATTRIBUTE;
	if (replayed->hung)
		return MAD_SILENT;
	sm_info_set_guid(out, request->port->guid);
	/* A count that stood still would mean a dead manager. */
	sm_info_set_activity(out, ++request->sm->activity);
	sm_info_set_priority(out, replayed->priority);
	sm_info_set_state(out, replayed->present ? replayed->state : SM_MASTER);
	return MAD_OK;
}

const struct sma_attribute sma_sm_info = {
	.id = UMAD_SM_ATTR_SM_INFO,
	.get = get_sm_info,
};
