/* One message of RDMA netlink. */
#include <linux/netlink.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "gsad/hw/path_netlink.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint64_t ends = SA_COMPONENT(path_record, dgid) | SA_COMPONENT(path_record, sgid);
	/* Aligned, as the receive buffer is. */
	struct nlmsghdr *message = malloc(MAX(size, 1));
	struct path_request request;
	int err;

	if (!message)
		return 0;
	memcpy(message, data, size);
	err = path_request_parse(&request, message, size);
	require(!err || err == -ENOMSG || err == -EINVAL);
	require(err == -ENOMSG || request.sequence == message->nlmsg_seq);
	if (!err) {
		require(strnlen(request.device, sizeof(request.device)) < sizeof(request.device));
		require(request.query.method == UMAD_METHOD_GET);
		require((request.query.mask & ends) == ends);
	}
	free(message);
	return 0;
}
