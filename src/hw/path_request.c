#include <netlink/attr.h>
#include <netlink/msg.h>
#include <rdma/rdma_netlink.h>

#include "gsad/hw/path_netlink.h"

#define QOS_CLASS_MAX 0xfff

static bool has_size(const struct nlattr *attribute, int type)
{
	static const int sizes[LS_NLA_TYPE_MAX] = {
		[LS_NLA_TYPE_SERVICE_ID] = sizeof(uint64_t),
		[LS_NLA_TYPE_DGID] = GID_SIZE,
		[LS_NLA_TYPE_SGID] = GID_SIZE,
		[LS_NLA_TYPE_TCLASS] = sizeof(uint8_t),
		[LS_NLA_TYPE_PKEY] = sizeof(uint16_t),
		[LS_NLA_TYPE_QOS_CLASS] = sizeof(uint16_t),
	};

	return type < LS_NLA_TYPE_MAX && sizes[type] && nla_len(attribute) == sizes[type];
}

/* False if the path might not be the one that was meant. */
static bool add_component(struct sa_query *query, const struct nlattr *attribute)
{
	int type = attribute->nla_type & RDMA_NLA_TYPE_MASK;

	switch (has_size(attribute, type) ? type : LS_NLA_TYPE_UNSPEC) {
	case LS_NLA_TYPE_SERVICE_ID:
		sa_query_set(query, path_record, service_id, nla_get_u64(attribute));
		return true;
	case LS_NLA_TYPE_DGID:
		sa_query_set(query, path_record, dgid, nla_data(attribute));
		return true;
	case LS_NLA_TYPE_SGID:
		sa_query_set(query, path_record, sgid, nla_data(attribute));
		return true;
	case LS_NLA_TYPE_TCLASS:
		sa_query_set(query, path_record, traffic_class, nla_get_u8(attribute));
		return true;
	case LS_NLA_TYPE_PKEY:
		sa_query_set(query, path_record, pkey, nla_get_u16(attribute));
		return true;
	case LS_NLA_TYPE_QOS_CLASS:
		sa_query_set(query, path_record, qos_class, nla_get_u16(attribute));
		return nla_get_u16(attribute) <= QOS_CLASS_MAX;
	default:
		return !(attribute->nla_type & RDMA_NLA_F_MANDATORY);
	}
}

static int parse_query(struct sa_query *query, struct nlmsghdr *message)
{
	const uint64_t ends = SA_COMPONENT(path_record, dgid) | SA_COMPONENT(path_record, sgid);
	const struct rdma_ls_resolve_header *header = nlmsg_data(message);
	struct nlattr *attribute;
	int left;

	*query = (struct sa_query){ .method = UMAD_METHOD_GET, .attribute = UMAD_SA_ATTR_PATH_REC };
	sa_query_set(query, path_record, path_count, 1);
	if (header->path_use != LS_RESOLVE_PATH_USE_UNIDIRECTIONAL)
		sa_query_set(query, path_record, reversible, true);
	nlmsg_for_each_attr(attribute, message, sizeof(*header),
			    left) if (!add_component(query, attribute)) return -EINVAL;
	if (left > 0 || header->path_use >= LS_RESOLVE_PATH_USE_MAX)
		return -EINVAL;
	return (query->mask & ends) == ends ? 0 : -EINVAL;
}

int path_request_parse(struct path_request *request, const void *message, size_t length)
{
	struct nlmsghdr *header = (struct nlmsghdr *)message;
	const struct rdma_ls_resolve_header *family;

	if (length < NLMSG_HDRLEN || !(header->nlmsg_flags & NLM_F_REQUEST) ||
	    header->nlmsg_type != RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE))
		return -ENOMSG;
	request->sequence = header->nlmsg_seq;
	if (header->nlmsg_len > length || header->nlmsg_len < NLMSG_SPACE(sizeof(*family)))
		return -EINVAL;

	family = nlmsg_data(header);
	if (!memchr(family->device_name, '\0', sizeof(request->device)))
		return -EINVAL;
	memcpy(request->device, family->device_name, sizeof(request->device));
	request->port = family->port_num;
	return parse_query(&request->query, header);
}
