#include <arpa/inet.h>
#include <stdlib.h>

#include "admin.h"
#include "commands.h"
#include "components.h"

/* For a group that a join creates: what IPoIB's groups have under OpenSM. */
#define DEFAULT_GROUP_QKEY 0x0b1b

static int read_membership(struct query *query, struct sa_query *question)
{
	return components_parse(query, sa_record_type_of(UMAD_SA_ATTR_MCMEMBER_REC),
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
	return err ? err : admin_ask(query, &question, records);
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
			"creates the group if there is none.",
		.example = "ibquery mcast join ff12::9 sl=3 mtu=2048",
	},
	.run = run,
};
