/* Builds the messages that the machine asks for. */
#include "connection.h"

#include "gsad/node/node.h"

static void write_ids(uint8_t *message, const struct cm_connection *connection)
{
	cm_set_local_id(message, connection->local_id);
	cm_set_remote_id(message, connection->remote_known ? connection->remote_id : 0);
}

uint8_t *connection_keep(struct cm_connection *connection, uint16_t attribute)
{
	connection->kept_attribute = attribute;
	memset(connection->kept, 0, sizeof(connection->kept));
	write_ids(connection->kept, connection);
	return connection->kept;
}

void rej_write(uint8_t *rej, const struct node_port *local, enum cm_subject subject,
	       enum cm_reason reason)
{
	uint8_t gid[GID_SIZE];

	cm_rej_set_subject(rej, subject);
	cm_rej_set_reason(rej, reason);
	if (reason == CM_REASON_TIMEOUT) {
		/* The peer finds its connection by this, since its ID may never have arrived. */
		cm_rej_set_ca_guid(rej, local->node->guid);
		cm_rej_set_info_length(rej, sizeof(local->node->guid));
	} else if (reason == CM_REASON_INVALID_GID) {
		port_gid(local, gid);
		cm_rej_set_gid(rej, gid);
		cm_rej_set_info_length(rej, GID_SIZE);
	} else if (reason == CM_REASON_INVALID_LID) {
		cm_rej_set_lid(rej, port_lid(local));
		cm_rej_set_info_length(rej, sizeof(uint16_t));
	}
}

/* Returns the attribute. */
static uint16_t write_message(uint8_t *message, const struct cm_connection *connection,
			      enum cm_output output)
{
	write_ids(message, connection);
	switch (output) {
	case CM_SEND_MRA:
		cm_mra_set_subject(message, connection_subject(connection));
		cm_mra_set_service_time(message, DECISION_TIME);
		return UMAD_CM_ATTR_MRA;
	case CM_SEND_REJ_TIMEOUT:
		rej_write(message, connection->local, CM_SUBJECT_OTHER, CM_REASON_TIMEOUT);
		return UMAD_CM_ATTR_REJ;
	case CM_SEND_REJ_STALE:
		rej_write(message, connection->local, connection_subject(connection),
			  CM_REASON_STALE);
		return UMAD_CM_ATTR_REJ;
	case CM_SEND_DREQ:
		cm_dreq_set_remote_qpn(message, connection->remote_endpoint.qpn);
		return UMAD_CM_ATTR_DREQ;
	case CM_SEND_DREP:
		return UMAD_CM_ATTR_DREP;
	default:
		memcpy(message, connection->kept, sizeof(connection->kept));
		return connection->kept_attribute;
	}
}

void connection_send(struct cm_connection *connection, enum cm_output output,
		     const struct mad *cause)
{
	struct port *port = connection->cm->service.port;
	struct mad *mad;

	if (output == CM_SEND_NOTHING)
		return;
	mad = port_send_buffer(port, connection->local, QP_GSI);
	if (!mad)
		return; /* as good as lost on the way */

	header_init(mad->header, UMAD_CLASS_CM, CM_CLASS_VERSION, UMAD_METHOD_SEND,
		    write_message(message_of(mad), connection, output), 0);
	mad->header->tid = cause ? cause->header->tid : htobe64(connection->tid);
	mad->peer = connection->peer;
	port_send(port, mad);
}
