/*
 * From a descriptor to its channel, without a lock that a fork could leave held. A thread may
 * look at a channel while another closes it, so the small struct is reused but never freed.
 */
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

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

/* 0 for what is no socket. */
static ino_t socket_inode(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* Makes @fd one more sharer of the mappings that @model has. */
static int install(int fd, const struct channel *model)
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
	channel->ring = model->ring;
	channel->cursors = model->cursors;
	channel->sharers = model->sharers;
	channel->inode = model->inode;
	++*channel->sharers;
	channel->fd = fd;
	channel->references = 1;
	return 0;
}

static NOINLINE void unmap(struct ring *ring, struct channel_cursors *cursors, atomic_uint *sharers)
{
	if (ring != MAP_FAILED)
		munmap(ring, sizeof(*ring));
	if (cursors)
		munmap(cursors, sizeof(*cursors));
	free(sharers);
}

int channel_open(int fd, int memory)
{
	struct channel model = {
		.fd = fd,
		.ring = mmap(NULL, sizeof(struct ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory,
			     0),
		.cursors = map_cursors(),
		.sharers = calloc(1, sizeof(atomic_uint)),
		.inode = socket_inode(fd),
	};

	if (model.ring == MAP_FAILED || !model.cursors || !model.sharers || install(fd, &model)) {
		unmap(model.ring, model.cursors, model.sharers);
		return -ENOMEM;
	}
	/* This is the byte that stays unread. */
	channel_ring_doorbell(&model);
	return 0;
}

/*
 * close() is not replaced: descriptors also end in fclose(), close_range() and plain system calls,
 * and a child of vfork() closes its own while it shares this table.
 */
bool channel_is_at(int fd)
{
	table_cell *cell = find_cell(fd);
	const struct channel *channel = cell ? *cell : NULL;

	return channel && channel->fd == fd && channel->inode == socket_inode(fd);
}

int channel_share(int fd, int copy)
{
	struct channel *channel = channel_is_at(fd) ? channel_get(fd) : NULL;
	int result;

	if (!channel)
		return 0;
	result = install(copy, channel);
	channel_put(channel);
	return result;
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
	atomic_uint *sharers = channel->sharers;

	if (atomic_fetch_sub(&channel->references, 1) == 1 && atomic_fetch_sub(sharers, 1) == 1)
		unmap(ring, cursors, sharers);
}

enum header_form channel_header_form(int fd)
{
	struct channel *channel = channel_get(fd);
	enum header_form form;

	if (!channel)
		return 0;
	form = channel->cursors->header_form;
	channel_put(channel);
	return form;
}

int channel_choose_header(int fd, enum header_form bits)
{
	struct channel *channel = channel_get(fd);
	bool settled;

	if (!channel)
		return -EBADF;
	settled = channel->cursors->header_form & HEADER_SETTLED;
	if (!settled)
		channel->cursors->header_form |= bits;
	channel_put(channel);
	return settled ? -EINVAL : 0;
}
