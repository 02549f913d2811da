/*
 * From a descriptor to its channel, without a lock that a fork could leave held. A thread may
 * look at a channel while another closes it, so the small struct is reused but never freed.
 */
#include <errno.h>
#include <sys/mman.h>

#include "channel.h"

#define TABLE_ROWS 1024
#define TABLE_COLUMNS 1024

typedef struct channel *_Atomic table_cell;

static table_cell *_Atomic table[TABLE_ROWS];

static table_cell *find_cell(int fd)
{
	table_cell *row;

	if (fd < 0 || fd >= TABLE_ROWS * TABLE_COLUMNS)
		return NULL;
	row = table[fd / TABLE_COLUMNS];
	return row ? &row[fd % TABLE_COLUMNS] : NULL;
}

static table_cell *make_cell(int fd)
{
	table_cell *row, *none = NULL;

	if (fd < TABLE_ROWS * TABLE_COLUMNS && !find_cell(fd)) {
		row = calloc(TABLE_COLUMNS, sizeof(*row));
		if (!atomic_compare_exchange_strong(&table[fd / TABLE_COLUMNS], &none, row))
			free(row);
	}
	return find_cell(fd);
}

static struct channel_cursors *map_cursors(void)
{
	struct channel_cursors *cursors = mmap(NULL, sizeof(*cursors), PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t attributes;

	if (cursors == MAP_FAILED)
		return NULL;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&cursors->send_lock, &attributes);
	pthread_mutex_init(&cursors->receive_lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	return cursors;
}

int channel_open(int fd, int memory)
{
	table_cell *cell = make_cell(fd);
	struct channel *channel;

	if (!cell)
		return -ENOMEM;

	/* The number's last owner may have been given to close(). */
	channel_close(fd);
	channel = *cell;
	if (!channel || channel->references) {
		channel = calloc(1, sizeof(*channel));
		if (!channel)
			return -ENOMEM;
		channel->fd = -1;
		*cell = channel;
	}

	channel->ring =
		mmap(NULL, sizeof(*channel->ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (channel->ring == MAP_FAILED)
		return -ENOMEM;
	channel->cursors = map_cursors();
	if (!channel->cursors) {
		munmap(channel->ring, sizeof(*channel->ring));
		return -ENOMEM;
	}
	channel->fd = fd;
	channel->references = 1;

	/* This is the byte that stays unread. */
	channel_ring_doorbell(channel);
	return 0;
}

void channel_close(int fd)
{
	table_cell *cell = find_cell(fd);
	struct channel *channel = cell ? *cell : NULL;

	if (channel && atomic_exchange(&channel->fd, -1) >= 0)
		channel_put(channel);
}

struct channel *channel_get(int fd)
{
	table_cell *cell = find_cell(fd);
	struct channel *channel = cell ? *cell : NULL;
	unsigned int references = channel && channel->fd == fd ? channel->references : 0;

	while (references)
		if (atomic_compare_exchange_weak(&channel->references, &references, references + 1))
			return channel;
	return NULL;
}

void channel_put(struct channel *channel)
{
	/* Once the count is 0, the struct may serve another descriptor. */
	struct ring *ring = channel->ring;
	struct channel_cursors *cursors = channel->cursors;

	if (atomic_fetch_sub(&channel->references, 1) == 1) {
		munmap(ring, sizeof(*ring));
		munmap(cursors, sizeof(*cursors));
	}
}
