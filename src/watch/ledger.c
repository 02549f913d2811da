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
#define UNNAMED "the file of counters"
#define GROWTH 256 /* ports at a time */
/* Errors are remembered for COUNTER_WINDOW, in so many steps. */
#define WINDOW_STEPS 3
/* The error counters, and uncorrected FEC blocks. */
#define WINDOW_COUNTERS (ERROR_COUNTERS + 1)
#define STEP (COUNTER_WINDOW / WINDOW_STEPS)

/* In the machine's byte order. */
struct ledger_file {
	char magic[sizeof(MAGIC)];
	uint32_t port_size;
	uint32_t count;
	uint64_t since; /* from when errors have been remembered, in ns since 1970 */
	struct watch_port ports[];
};

struct error_window {
	uint32_t rises[WINDOW_STEPS][WINDOW_COUNTERS];
};

_Static_assert(sizeof(struct watch_port) == 432 && sizeof(struct error_window) == 156,
	       "a new layout needs a new MAGIC");

static int open_file(struct mapped_file *mapped, const char *path, struct error *error)
{
	mapped->fd = path ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE)
			  : memfd_create("counters", MFD_CLOEXEC);
	if (mapped->fd < 0)
		return error_set(error, EIO, "cannot open %s: %m", path ?: UNNAMED);
	return 0;
}

static void unmap_file(const struct mapped_file *mapped)
{
	if (mapped->bytes)
		munmap(mapped->bytes, mapped->size);
}

static void close_file(const struct mapped_file *mapped)
{
	unmap_file(mapped);
	if (mapped->fd > 0)
		close(mapped->fd);
}

/* The blocks are allocated now, since a full disk would later mean SIGBUS. */
static int map_file(struct mapped_file *mapped, size_t size)
{
	int err = posix_fallocate(mapped->fd, 0, (off_t)size);
	void *bytes;

	if (err)
		return -err;
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, mapped->fd, 0);
	if (bytes == MAP_FAILED)
		return -errno;
	unmap_file(mapped);
	mapped->bytes = bytes;
	mapped->size = size;
	return 0;
}

static int make_room(struct ledger *ledger, uint32_t capacity)
{
	int err =
		map_file(&ledger->totals,
			 sizeof(struct ledger_file) + capacity * sizeof(struct watch_port))
			?: map_file(&ledger->errors, (capacity ?: 1) * sizeof(struct error_window));

	if (err)
		return err;
	/* Or one port's error would read in its neighbours by the megabyte. */
	madvise(ledger->errors.bytes, ledger->errors.size, MADV_RANDOM);
	ledger->capacity = capacity;
	return 0;
}

static int add_account(struct ledger *ledger, uint32_t first)
{
	const struct watch_port *port = &ledger->totals.file->ports[first];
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
	struct ledger_file *file = ledger->totals.file;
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

int ledger_open(struct ledger *ledger, const char *totals_path, const char *errors_path,
		uint64_t now, struct error *error)
{
	const char *path = totals_path ?: UNNAMED;
	int err = open_file(&ledger->totals, totals_path, error)
			  ?: open_file(&ledger->errors, errors_path, error);
	struct stat status;

	if (err)
		return err;
	if (lockf(ledger->totals.fd, F_TLOCK, 0) || fstat(ledger->totals.fd, &status))
		return error_set(error, EBUSY, "cannot lock %s: %m; does another gsad use it?",
				 path);
	err = make_room(ledger, (uint32_t)MIN((size_t)status.st_size / sizeof(struct watch_port),
					      FABRIC_MAX_PORTS));
	err = err ?: read_accounts(ledger, path, now);
	return err ? error_set(error, -err, "cannot use %s: %s", path, strerror(-err)) : 0;
}

void ledger_close(struct ledger *ledger)
{
	close_file(&ledger->totals);
	close_file(&ledger->errors);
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
	uint32_t first = ledger->totals.file->count;

	fabric_for_each_port(port, node)
		ledger->totals.file->ports[first + port->number - 1] = (struct watch_port){
			.guid = node->guid, .number = port->number, .port_count = node->port_count
		};
	ledger->totals.file->count += node->port_count;
	return add_account(ledger, first);
}

int ledger_enter(struct ledger *ledger, const struct fabric *fabric)
{
	uint32_t needed = ledger->totals.file->count;
	int err = 0;

	fabric_for_each_node(node, fabric)
		needed += needs_account(ledger, fabric, node) ? node->port_count : 0;
	if (needed > FABRIC_MAX_PORTS)
		return -EFBIG;
	if (needed > ledger->capacity)
		err = make_room(ledger, needed + GROWTH);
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

	return account && port->number
		       ? &ledger->totals.file->ports[account->first + port->number - 1]
		       : NULL;
}

/* In a row of `rises`; WINDOW_COUNTERS for none. */
static unsigned int place_of(enum counter counter)
{
	if (counter == COUNTER_FEC_UNCORRECTED)
		return ERROR_COUNTERS;
	return counter < ERROR_COUNTERS ? counter : WINDOW_COUNTERS;
}

static struct error_window *window_of(const struct ledger *ledger, const struct watch_port *port)
{
	return &ledger->errors.windows[port - ledger->totals.file->ports];
}

static void add_rise(struct error_window *window, struct watch_port *port, unsigned int place,
		     double rise, uint64_t now)
{
	uint32_t *sum = &window->rises[now / STEP % WINDOW_STEPS][place];

	if (!port->has_window)
		*window = (struct error_window){ 0 };
	port->has_window = true;
	*sum = (uint32_t)MIN(*sum + rise, UINT32_MAX);
}

static void remember(struct error_window *window, struct watch_port *port, const uint64_t *rises,
		     uint64_t now)
{
	uint64_t span = now - MIN(port->read_at, now);
	/* After a long absence, most of a rise is older than the window. */
	double share = (double)COUNTER_WINDOW / (double)MAX(span, COUNTER_WINDOW);

	for (uint64_t age = 0; port->has_window && age < WINDOW_STEPS; age++)
		if (now / STEP - age > port->read_at / STEP)
			memset(window->rises[(now / STEP - age) % WINDOW_STEPS], 0,
			       sizeof(window->rises[0]));
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		unsigned int place = place_of(counter);
		uint64_t accepted = counter == COUNTER_LINK_DOWNED && port->loss_accepted;

		if (rises[counter] > accepted && place < WINDOW_COUNTERS)
			add_rise(window, port, place, (double)(rises[counter] - accepted) * share,
				 now);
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

uint32_t ledger_count(struct ledger *ledger, struct watch_port *port, const struct counts *reading,
		      uint64_t now, uint64_t rises[static MAIN_COUNTERS])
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
	remember(window_of(ledger, port), port, rises, now);
	if (now > port->read_at)
		port->rates = rates_of(rises, now - port->read_at);
	port->read_at = now;
	return reset;
}

uint64_t ledger_recent(const struct ledger *ledger, const struct watch_port *port,
		       enum counter counter, uint64_t now)
{
	unsigned int place = place_of(counter);
	uint64_t sum = 0;

	if (!port->has_window || place == WINDOW_COUNTERS)
		return 0;
	for (uint64_t age = 0; age < WINDOW_STEPS; age++) {
		uint64_t step = port->read_at / STEP - age;

		if (step + WINDOW_STEPS > now / STEP)
			sum += window_of(ledger, port)->rises[step % WINDOW_STEPS][place];
	}
	return sum;
}

uint64_t ledger_window(const struct ledger *ledger, uint64_t now)
{
	uint64_t known = now - MIN(ledger->totals.file->since, now);

	return MAX(MIN(COUNTER_WINDOW - STEP + now % STEP, known), MILLISECOND);
}

void ledger_forget_recent(struct ledger *ledger)
{
	for (uint32_t i = 0; i < ledger->totals.file->count; i++) {
		struct watch_port *port = &ledger->totals.file->ports[i];

		port->has_window = false;
		port->loss_accepted = port->seen_down;
	}
}
