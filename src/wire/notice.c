#include "gsad/wire/notice.h"

#include <infiniband/umad_sm.h>

DEFINE_LAYOUT(notice, NOTICE_FIELDS);
DEFINE_LAYOUT(notice_gid, NOTICE_GID_FIELDS);
DEFINE_LAYOUT(notice_link, NOTICE_LINK_FIELDS);
DEFINE_LAYOUT(notice_port, NOTICE_PORT_FIELDS);
DEFINE_LAYOUT(notice_change, NOTICE_CHANGE_FIELDS);
DEFINE_LAYOUT(notice_mkey, NOTICE_MKEY_FIELDS);
DEFINE_LAYOUT(notice_key, NOTICE_KEY_FIELDS);
DEFINE_LAYOUT(notice_switch_key, NOTICE_SWITCH_KEY_FIELDS);

const char *trap_text(uint16_t trap_number)
{
	static const char *const texts[] = {
		[UMAD_SM_GID_IN_SERVICE_TRAP] = "port in service",
		[UMAD_SM_GID_OUT_OF_SERVICE_TRAP] = "port out of service",
		[UMAD_SM_MGID_CREATED_TRAP] = "multicast group created",
		[UMAD_SM_MGID_DESTROYED_TRAP] = "multicast group deleted",
		[UMAD_SM_LINK_STATE_CHANGED_TRAP] = "link state changed",
		[UMAD_SM_LINK_INTEGRITY_THRESHOLD_TRAP] = "link integrity threshold reached",
		[UMAD_SM_BUFFER_OVERRUN_THRESHOLD_TRAP] = "buffer overrun threshold reached",
		[UMAD_SM_WATCHDOG_TIMER_EXPIRED_TRAP] = "flow control watchdog expired",
		[UMAD_SM_LOCAL_CHANGES_TRAP] = "port capabilities changed",
		[UMAD_SM_SYS_IMG_GUID_CHANGED_TRAP] = "system image GUID changed",
		[UMAD_SM_BAD_MKEY_TRAP] = "bad M_Key",
		[UMAD_SM_BAD_PKEY_TRAP] = "bad P_Key",
		[UMAD_SM_BAD_QKEY_TRAP] = "bad Q_Key",
		[UMAD_SM_BAD_SWITCH_PKEY_TRAP] = "bad P_Key at a switch port",
	};

	return NAME_IN(texts, trap_number, "unknown trap");
}
