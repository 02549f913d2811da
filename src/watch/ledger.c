#include "ledger.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gsad/io/log.h"
#include "gsad/util/array.h"
#include "gsad/util/saturate.h"

#define MAGIC "gsad-counters 1"
#define GROWTH 256 /* ports at a time */
#define STEP (COUNTER_WINDOW / WINDOW_STEPS)

/* In the machine's byte order. */
struct ledger_file {
	char magic[sizeof(MAGIC)];
	uint32_t port_size;
	uint32_t count;
	uint64_t since; /* from when errors have been remembered, in ns since 1970 */
	struct watch_port ports[];
};

_Static_assert(sizeof(struct watch_port) == 592, "a new layout needs a new MAGIC");

static size_t size_for(uint32_t ports)
{
	return sizeof(struct ledger_file) + (size_t)ports * sizeof(struct watch_port);
}

/* The blocks are allocated now, since a full disk would later mean SIGBUS. */
static int map_file(struct ledger *ledger, uint32_t capacity)
{
	int err = posix_fallocate(ledger->fd, 0, (off_t)size_for(capacity));
	void *file;

	if (err)
		return -err;
	file = mmap(NULL, size_for(capacity), PROT_READ | PROT_WRITE, MAP_SHARED, ledger->fd, 0);
	if (file == MAP_FAILED)
		return -errno;
	if (ledger->file)
		munmap(ledger->file, size_for(ledger->capacity));
	ledger->file = file;
	ledger->capacity = capacity;
	return 0;
}

static int add_account(struct ledger *ledger, uint32_t first)
{
	const struct watch_port *port = &ledger->file->ports[first];
	struct account *account = malloc(sizeof(*account));
	struct account **place = account ? array_append(ledger->accounts, ledger->count) : NULL;

	if (!place) {
		free(account);
		return -ENOMEM;
	}
	*account = (struct account){ .guid = port->guid,
				     .first = first,
				     .port_count = port->port_count };
	*place = account;
	return map_put(&ledger->by_guid, account->guid, account);
}

static bool is_rate(float rate)
{
	return isfinite(rate) && rate >= 0;
}

/* Any bytes make a count, but not every float is a rate. */
static void mend_rates(struct watch_rates *rates)
{
	if (!is_rate(rates->xmit_bytes) || !is_rate(rates->rcv_bytes) ||
	    !is_rate(rates->xmit_wait) || !is_rate(rates->xmit_discards))
		*rates = (struct watch_rates){ 0 };
}

/* Keeps the file as far as it makes sense, which after a loss of power may not be all. */
static int read_accounts(struct ledger *ledger, const char *path, uint64_t now)
{
	struct ledger_file *file = ledger->file;
	bool ours = !memcmp(file->magic, MAGIC, sizeof(MAGIC)) &&
		    file->port_size == sizeof(struct watch_port);
	uint32_t count = ours ? MIN(file->count, ledger->capacity) : 0, next = 0;

	while (next < count && file->ports[next].number == 1 && file->ports[next].port_count &&
	       file->ports[next].port_count <= count - next) {
		if (add_account(ledger, next))
			return -ENOMEM;
		next += file->ports[next].port_count;
	}
	for (uint32_t i = 0; i < next; i++)
		mend_rates(&file->ports[i].rates);
	if (next != file->count || (!ours && *file->magic))
		log_warning("%s is damaged or of another version; counting starts anew", path);
	*file = (struct ledger_file){ MAGIC, sizeof(struct watch_port), next,
				      next ? file->since : now };
	return 0;
}

int ledger_open(struct ledger *ledger, const char *path, uint64_t now, struct error *error)
{
	struct stat status;
	int err;

	ledger->fd = path ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE)
			  : memfd_create("counters", MFD_CLOEXEC);
	path = path ?: "the file of counters";
	if (ledger->fd < 0 || fstat(ledger->fd, &status))
		return error_set(error, EIO, "cannot open %s: %m", path);
	if (lockf(ledger->fd, F_TLOCK, 0))
		return error_set(error, EBUSY, "cannot lock %s: %m; does another gsad use it?",
				 path);
	err = map_file(ledger, (uint32_t)MIN((size_t)status.st_size / sizeof(struct watch_port),
					     FABRIC_MAX_PORTS));
	err = err ?: read_accounts(ledger, path, now);
	return err ? error_set(error, -err, "cannot use %s: %s", path, strerror(-err)) : 0;
}

void ledger_close(struct ledger *ledger)
{
	if (ledger->file)
		munmap(ledger->file, size_for(ledger->capacity));
	if (ledger->fd > 0)
		close(ledger->fd);
	for (uint32_t i = 0; i < ledger->count; i++)
		free(ledger->accounts[i]);
	free(ledger->accounts);
	map_clear(&ledger->by_guid);
	*ledger = (struct ledger){ 0 };
}

static bool needs_account(const struct ledger *ledger, const struct fabric *fabric,
			  const struct fabric_node *node)
{
	return fabric_node_by_guid(fabric, node->guid) == node &&
	       !ledger_account(ledger, fabric, node);
}

static int open_account(struct ledger *ledger, const struct fabric_node *node)
{
	uint32_t first = ledger->file->count;

	fabric_for_each_port(port, node)
		ledger->file->ports[first + port->number - 1] = (struct watch_port){
			.guid = node->guid, .number = port->number, .port_count = node->port_count
		};
	ledger->file->count += node->port_count;
	return add_account(ledger, first);
}

int ledger_enter(struct ledger *ledger, const struct fabric *fabric)
{
	uint32_t needed = ledger->file->count;
	int err = 0;

	fabric_for_each_node(node, fabric)
		needed += needs_account(ledger, fabric, node) ? node->port_count : 0;
	if (needed > FABRIC_MAX_PORTS)
		return -EFBIG;
	if (needed > ledger->capacity)
		err = map_file(ledger, needed + GROWTH);
	fabric_for_each_node(node, fabric)
		if (!err && needs_account(ledger, fabric, node))
			err = open_account(ledger, node);
	return err;
}

struct account *ledger_account(const struct ledger *ledger, const struct fabric *fabric,
			       const struct fabric_node *node)
{
	struct account *account = map_get(&ledger->by_guid, node->guid);

	if (!account || account->port_count != node->port_count)
		return NULL;
	return fabric_node_by_guid(fabric, node->guid) == node ? account : NULL;
}

struct watch_port *ledger_port(const struct ledger *ledger, const struct fabric *fabric,
			       const struct fabric_port *port)
{
	const struct account *account =
		ledger_account(ledger, fabric, fabric_node_of(fabric, port));

	return account && port->number ? &ledger->file->ports[account->first + port->number - 1]
				       : NULL;
}

/* In a row of `rises`; WINDOW_COUNTERS for none. */
static unsigned int place_of(enum counter counter)
{
	if (counter == COUNTER_FEC_UNCORRECTED)
		return ERROR_COUNTERS;
	return counter < ERROR_COUNTERS ? counter : WINDOW_COUNTERS;
}

static void remember(struct watch_port *port, const uint64_t *rises, uint64_t now)
{
	uint64_t span = now - MIN(port->read_at, now);
	/* After a long absence, most of a rise is older than the window. */
	double share = (double)COUNTER_WINDOW / (double)MAX(span, COUNTER_WINDOW);
	uint32_t *row = port->rises[now / STEP % WINDOW_STEPS];

	for (uint64_t age = 0; age < WINDOW_STEPS && now / STEP - age > port->read_at / STEP; age++)
		memset(port->rises[(now / STEP - age) % WINDOW_STEPS], 0, sizeof(port->rises[0]));
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		unsigned int place = place_of(counter);
		uint64_t accepted = counter == COUNTER_LINK_DOWNED && port->loss_accepted;

		if (rises[counter] > accepted && place < WINDOW_COUNTERS)
			row[place] = (uint32_t)MIN(
				row[place] + (double)(rises[counter] - accepted) * share,
				UINT32_MAX);
	}
	port->loss_accepted = false;
}

static struct watch_rates rates_of(const uint64_t *rises, uint64_t span)
{
	float seconds = (float)span / (float)SECOND;

	return (struct watch_rates){
		.xmit_bytes = (float)rises[COUNTER_XMIT_DATA] * PMA_WORD_SIZE / seconds,
		.rcv_bytes = (float)rises[COUNTER_RCV_DATA] * PMA_WORD_SIZE / seconds,
		.xmit_wait = (float)rises[COUNTER_XMIT_WAIT] / seconds,
		.xmit_discards = (float)rises[COUNTER_XMIT_DISCARDS] / seconds,
	};
}

uint32_t ledger_count(struct watch_port *port, const struct counts *reading, uint64_t now,
		      uint64_t rises[static MAIN_COUNTERS])
{
	struct counts *totals = &port->totals;
	uint32_t reset = 0;

	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		uint64_t value = reading->values[counter], last = port->last[counter];
		uint64_t rise = value < last ? value : value - last;

		rises[counter] = reading->present & totals->present & BIT(counter) ? rise : 0;
		if (!(reading->present & BIT(counter)))
			continue;
		reset |= (uint32_t)(value < last) << counter;
		totals->values[counter] = saturating_add(totals->values[counter], rise);
		port->last[counter] = value;
	}
	totals->present |= reading->present;
	totals->saturated = reading->saturated;
	remember(port, rises, now);
	if (now > port->read_at)
		port->rates = rates_of(rises, now - port->read_at);
	port->read_at = now;
	return reset;
}

uint64_t ledger_recent(const struct watch_port *port, enum counter counter, uint64_t now)
{
	unsigned int place = place_of(counter);
	uint64_t sum = 0;

	for (uint64_t age = 0; age < WINDOW_STEPS && place < WINDOW_COUNTERS; age++) {
		uint64_t step = port->read_at / STEP - age;

		if (step + WINDOW_STEPS > now / STEP)
			sum += port->rises[step % WINDOW_STEPS][place];
	}
	return sum;
}

uint64_t ledger_window(const struct ledger *ledger, uint64_t now)
{
	uint64_t known = now - MIN(ledger->file->since, now);

	return MAX(MIN(COUNTER_WINDOW - STEP + now % STEP, known), MILLISECOND);
}

void ledger_forget_recent(struct ledger *ledger)
{
	for (uint32_t i = 0; i < ledger->file->count; i++) {
		struct watch_port *port = &ledger->file->ports[i];

		memset(port->rises, 0, sizeof(port->rises));
		port->loss_accepted = port->seen_down;
	}
}
