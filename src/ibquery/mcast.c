#include <arpa/inet.h>
#include <stdlib.h>

#include "commands.h"
#include "sa_ask.h"
#include "sa_fields.h"

/* For a group that a join creates: what IPoIB's groups have under OpenSM. */
#define DEFAULT_GROUP_QKEY 0x0b1b

/* RFC 4391: the second 16 bits of an MGID that stands for an IP address. */
#define SIGNATURE_IPV4 0x401b
#define SIGNATURE_IPV6 0x601b

static const struct cli_option option_force = {
	"force",
	.help = "leave a group even if the kernel may be using it",
};

/*
 * The SA keeps one membership for a port however many have joined, and nothing tells all that the
 * kernel has joined: rdma_cm's groups and those of other network namespaces are listed nowhere.
 */
static bool may_be_the_kernels(const uint8_t mgid[static GID_SIZE])
{
	uint64_t signature = bits_get(mgid, 16, 16);

	return !hw_is_attached() && (signature == SIGNATURE_IPV4 || signature == SIGNATURE_IPV6);
}

static int read_membership(struct query *query, struct sa_query *question)
{
	return sa_fields_parse(query, sa_record_type_of(UMAD_SA_ATTR_MCMEMBER_REC),
			       query->arguments + 2, question);
}

static int change_membership(struct query *query, bool join, const uint8_t mgid[static GID_SIZE],
			     bool create, struct records *records)
{
	struct sa_query question;
	int err;

	*records = (struct records){ 0 };
	sa_query_join(&question, query->local, mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	if (create)
		sa_query_allow_create(&question, DEFAULT_GROUP_QKEY, PKEY_DEFAULT);
	if (!join)
		sa_query_undo(&question);
	err = read_membership(query, &question);
	if (err)
		return err;
	if (!join && !cli_given(query->line, &option_force) &&
	    may_be_the_kernels(member_record_mgid(question.record)))
		return query_fail(
			query, EPERM,
			"this is an IP group, which the kernel may have joined on %s, and "
			"leaving would cut it off too; --force leaves all the same",
			query->link->name);
	return sa_ask(query, &question, records);
}

static int run(struct query *query)
{
	const char *verb = query->arguments[0], *group = query->arguments[1];
	bool join = !strcmp(verb, "join");
	uint8_t mgid[GID_SIZE];
	struct records records;
	int err;

	if (!join && strcmp(verb, "leave") != 0)
		return query_fail(query, EINVAL, "mcast takes join or leave, not \"%s\"", verb);
	if (inet_pton(AF_INET6, group, mgid) != 1 ||
	    !(gid_is_multicast(mgid) || (join && gid_is_zero(mgid))))
		return query_fail(query, EINVAL, "\"%s\" is no MGID, such as ff12:401b:ffff::1",
				  group);
	/* Bad usage is told even where there is no port. */
	err = read_membership(query, &(struct sa_query){ 0 });
	if (!err)
		err = query_open(query);
	if (err)
		return err;

	/* A group that exists has settings of its own, which ours must not contradict. */
	err = change_membership(query, join, mgid, gid_is_zero(mgid), &records);
	if (join && records.status == SA_INSUFFICIENT)
		err = change_membership(query, join, mgid, true, &records);
	if (err == -EREMOTEIO && !join && records.status == SA_INVALID)
		error_format(&query->error, "%s; is this port a member?", query->error.text);
	if (!err && !records.count)
		err = query_fail(query, ENOENT, "the SA has no such group or member");
	if (!err)
		err = query_print(query, query_fields(query, &member_record_layout, records.data));
	free(records.data);
	return err;
}

const struct query_command ibquery_mcast = {
	.cli = {
		.name = "mcast",
		.arguments = "join|leave MGID [FIELD=VALUE...]",
		.summary = "join or leave a multicast group",
		.details = "Changes the local port's membership, which outlasts the command. A join "
			"creates the group if there is none. The SA does not count joins, so on a real "
			"port it takes --force to leave an IP group, which IPoIB or rdma_cm may hold.",
		.options = CLI_OPTIONS(&option_force),
		.example = "ibquery mcast join ff12::9 sl=3 mtu=2048",
	},
	.run = run,
};
