#include "gsad/hw/self_test.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "gsad/hw/hotplug.h"
#include "gsad/hw/sysfs.h"
#include "gsad/util/escape.h"
#include "trial.h"

#define LINE_SIZE 64
#define NAMES_SIZE 128

static const struct gsa_settings settings = {
	.send_depth = 16,
	.recv_depth = 16,
	.buffers_per_port = 16,
	.reserve_per_port = 4,
	.max_buffers = 32,
};

struct self_test {
	FILE *report;
	struct loop loop;
	struct core core;
	int failures;
};

static void print_file(FILE *report, const struct hw_id *id, const char *label, const char *name)
{
	char text[LINE_SIZE], escaped[ESCAPED_SIZE(LINE_SIZE)];

	if (id->directory[0] && sysfs_read(id->directory, name, text, sizeof(text)) && text[0])
		fprintf(report, ", %s %s", label,
			escape_text(escaped, sizeof(escaped), text, sizeof(text)));
}

static void describe_link(FILE *report, const struct hw_link *link)
{
	char rate[LINK_RATE_NAME_SIZE];

	print_file(report, &link->id, "model", SYSFS_DEVICE "hca_type");
	print_file(report, &link->id, "firmware", SYSFS_DEVICE "fw_ver");
	fprintf(report, ", %s", port_state_name(port_state(link->local)));
	if (link->rate.width)
		fprintf(report, ", %s", link_rate_name(link->rate, rate));
	if (link->requires_grh)
		fputs(", requires a GRH", report);
	if (link->id.smi.device[0])
		fputs(", SMPs by an SMI device", report);
	fputc('\n', report);
}

/* What keeps the subject from meeting @need, or NULL. */
static const char *obstacle(const struct subject *subject, enum need need)
{
	const struct hw_link *link = subject->link;

	if (need >= NEEDS_MADS && link->id.link_layer != LINK_INFINIBAND)
		return "they are for InfiniBand";
	if (need >= NEEDS_MADS && !link->port)
		return "the umad device is not open";
	if (need >= NEEDS_CABLE && port_state(link->local) == PORT_DOWN)
		return "the link is down";
	if (need >= NEEDS_MANAGER && port_state(link->local) != PORT_ACTIVE)
		return "no manager has made the port Active";
	return NULL;
}

static void run_trials(struct self_test *test, struct subject *subject)
{
	char passed[NAMES_SIZE] = "";
	const struct trial *trial;

	for (trial = trials; trial->name && !obstacle(subject, trial->need); trial++) {
		enum outcome outcome = trial->run(subject);
		size_t used = strlen(passed);

		if (outcome == PASSED)
			snprintf(passed + used, sizeof(passed) - used, " %s", trial->name);
		else
			fprintf(test->report, "  %s %s: %s\n",
				outcome == FAILED ? "FAILED" : "skipped", trial->name,
				subject->why.text);
		test->failures += outcome == FAILED;
	}
	if (trial->name)
		fprintf(test->report, "  skipped %s and the rest: %s\n", trial->name,
			obstacle(subject, trial->need));
	if (passed[0])
		fprintf(test->report, "  passed%s\n", passed);
}

/* The texts of errors name the port, so only their numbers are used. */
static void test_port(struct self_test *test, const struct hw_id *id)
{
	struct subject subject = { 0 };
	int err = hw_link_open(&subject.link, &test->loop, id, &subject.why);

	if (err) {
		fprintf(test->report, "\n  FAILED to read the port: %s\n", strerror(-err));
		test->failures++;
		return;
	}
	describe_link(test->report, subject.link);
	subject.umad_error = hw_port_open(subject.link, &test->core, &settings, &subject.why);
	if (subject.link->port)
		sa_client_init(&subject.sa, subject.link->port, subject.link->local);
	run_trials(test, &subject);
	sa_client_close(&subject.sa);
	hw_port_close(subject.link);
	hw_link_close(subject.link);
}

static void test_ports(struct self_test *test, const struct hw_ids *ids)
{
	for (size_t i = 0; i < ids->count; i++) {
		const struct hw_id *id = &ids->items[i];

		fprintf(test->report, "port %zu of %zu: %s, %s", i + 1, ids->count,
			link_layer_name(id->link_layer), hw_role_name(id->role));
		if (id->link_layer == LINK_OMNI_PATH || id->role == HW_ROLE_MANAGEMENT)
			fputs(", left alone\n", test->report);
		else if (id->role == HW_ROLE_PLANE)
			fputs(", tried through its main port\n", test->report);
		else
			test_port(test, id);
		fflush(test->report);
	}
}

static void ignore_devices(struct hotplug *hotplug UNUSED)
{
}

static void test_machine(struct self_test *test)
{
	struct hotplug hotplug = { 0 };
	struct utsname names = { 0 };
	struct error error;
	int err;

	uname(&names);
	fprintf(test->report, "gsad " GSAD_VERSION " on Linux %s, %s%s\n", names.release,
		names.machine, hw_is_attached() ? ", attached to a soft subnet" : "");
	if (hw_is_attached())
		return;
	err = hotplug_start(&hotplug, &test->loop, ignore_devices, &error);
	hotplug_stop(&hotplug);
	if (!err)
		return;
	fprintf(test->report, "  FAILED device events: %s\n", strerror(-err));
	test->failures++;
}

int self_test_run(FILE *report, struct error *error)
{
	struct self_test test = { .report = report };
	struct hw_ids ids;
	struct hw_id any;
	int err = hw_scan(&ids);

	if (err)
		return error_set(error, -err, "cannot list the RDMA ports: %s", strerror(-err));
	err = hw_choose(&any, &ids, NULL, HW_ANY_PORT, error) ?: loop_init(&test.loop, error);
	if (!err) {
		core_init(&test.core, &test.loop.timers, &settings);
		test_machine(&test);
		test_ports(&test, &ids);
		fprintf(report, "%d failed\n", test.failures);
		pool_destroy(&test.core.pool);
		loop_destroy(&test.loop);
	}
	free(ids.items);
	return err ?: test.failures;
}
