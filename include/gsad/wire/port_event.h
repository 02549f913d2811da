/* What can happen to a port, whether hardware or soft. An event may come twice. */
#pragma once

enum port_event {
	EVENT_LINK_DOWN,
	EVENT_LINK_UP, /* trained, and in Init; hardware does not report this */
	EVENT_ACTIVE,
	EVENT_LID_CHANGE,
	EVENT_GID_CHANGE,
	EVENT_PKEY_CHANGE,
	EVENT_SM_CHANGE,
	EVENT_CLIENT_REREGISTER,
	EVENT_CAPABILITY_CHANGE, /* soft ports only */
};
