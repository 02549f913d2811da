// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/ib_gsad: the messages of abi.h, to and from gsad. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "ib_gsad.h"

#define OUTBOX_DEPTH 256

/* A message on its way to gsad. */
struct letter {
	struct list_head link;
	size_t size;
	u8 message[] __aligned(8);
};

/* On the stack of whoever waits for it. */
struct query {
	struct list_head link;
	u32 serial;
	enum ib_gsad_outcome outcome;
	struct ib_mad *reply;
	struct completion done;
};

static DEFINE_MUTEX(claim_mutex);

void channel_init(struct channel *channel)
{
	INIT_LIST_HEAD(&channel->outbox);
	INIT_LIST_HEAD(&channel->queries);
	init_waitqueue_head(&channel->readers);
	init_waitqueue_head(&channel->writers);
}

void channel_send_status(struct adapter *adapter)
{
	adapter->channel.status_due = true;
	wake_up_interruptible(&adapter->channel.readers);
}

void channel_open(struct adapter *adapter)
{
	adapter->channel.open = true;
	adapter->channel.stalled = false;
	channel_send_status(adapter);
}

void channel_close(struct adapter *adapter)
{
	struct channel *channel = &adapter->channel;
	struct letter *letter, *next;
	struct query *query;

	channel->open = false;
	list_for_each_entry_safe(letter, next, &channel->outbox, link)
		kfree(letter);
	INIT_LIST_HEAD(&channel->outbox);
	channel->collected += channel->queued;
	channel->queued = 0;
	list_for_each_entry(query, &channel->queries, link)
		complete(&query->done);
	wake_up(&channel->writers);
}

void *channel_draft(enum ib_gsad_type type, u32 port, size_t size)
{
	struct letter *letter = kzalloc(struct_size(letter, message, size), GFP_NOIO);

	if (!letter)
		return NULL;
	letter->size = size;
	*(struct ib_gsad_header *)letter->message = (struct ib_gsad_header){ type, port };
	return letter->message;
}

/* With the adapter's lock held, which it lets go meanwhile. Returns false if gsad has stalled. */
static bool wait_for_room(struct adapter *adapter)
{
	struct channel *channel = &adapter->channel;
	u64 place = channel->collected + channel->queued;

	if (wait_event_lock_irq_timeout(channel->writers,
					place <= channel->collected + OUTBOX_DEPTH, adapter->lock,
					PATIENCE))
		return true;
	channel->stalled = true;
	return false;
}

/*
 * InfiniBand loses nothing to congestion, so a sender waits while the outbox is full. Its letter
 * goes in first, or senders that never have to wait could keep it out for good.
 */
bool channel_send(struct adapter *adapter, void *message)
{
	struct letter *letter = message - offsetof(struct letter, message);
	struct channel *channel = &adapter->channel;
	bool sent = false;

	spin_lock_irq(&adapter->lock);
	if (channel->open && (!channel->stalled || channel->queued < OUTBOX_DEPTH)) {
		list_add_tail(&letter->link, &channel->outbox);
		channel->queued++;
		wake_up_interruptible(&channel->readers);
		sent = wait_for_room(adapter);
	} else {
		kfree(letter);
	}
	spin_unlock_irq(&adapter->lock);
	return sent;
}

enum ib_gsad_outcome channel_ask(struct adapter *adapter, u32 port, const struct ib_mad *request,
				 struct ib_mad *reply)
{
	struct query query = { .serial = atomic_inc_return(&adapter->last_serial), .reply = reply };
	struct channel *channel = &adapter->channel;
	struct ib_gsad_query *message;
	bool late;

	/* Or a program that reads every counter would wait for each in turn. */
	if (READ_ONCE(channel->stalled))
		return IB_GSAD_FAILED;
	message = channel_draft(IB_GSAD_QUERY, port, sizeof(*message));
	if (!message)
		return IB_GSAD_FAILED;
	message->serial = query.serial;
	memcpy(message->mad, request, sizeof(message->mad));

	init_completion(&query.done);
	spin_lock_irq(&adapter->lock);
	list_add_tail(&query.link, &channel->queries);
	spin_unlock_irq(&adapter->lock);

	late = channel_send(adapter, message) &&
	       !wait_for_completion_killable_timeout(&query.done, PATIENCE);

	spin_lock_irq(&adapter->lock);
	list_del(&query.link);
	if (late && channel->queued)
		channel->stalled = true;
	spin_unlock_irq(&adapter->lock);
	return query.outcome;
}

/* An answer that comes too late is no error. */
static int hear_answer(struct adapter *adapter, const struct ib_gsad_query *answer)
{
	struct query *query;

	if (answer->outcome > IB_GSAD_FOR_AGENTS)
		return -EINVAL;
	spin_lock_irq(&adapter->lock);
	list_for_each_entry(query, &adapter->channel.queries, link) {
		if (query->serial != answer->serial)
			continue;
		query->outcome = answer->outcome;
		memcpy(query->reply, answer->mad, sizeof(answer->mad));
		complete(&query->done);
	}
	spin_unlock_irq(&adapter->lock);
	return 0;
}

static struct adapter *adapter_of_file(struct file *file)
{
	/* Pairs with the store in claim(). */
	return smp_load_acquire(&file->private_data);
}

static int claim(struct file *file, const struct ib_gsad_adapter *wanted)
{
	struct adapter *adapter = ERR_PTR(-EBUSY);

	mutex_lock(&claim_mutex);
	if (!file->private_data)
		adapter = adapter_claim(wanted);
	if (!IS_ERR(adapter))
		smp_store_release(&file->private_data, adapter);
	mutex_unlock(&claim_mutex);
	return PTR_ERR_OR_ZERO(adapter);
}

static int hear(struct file *file, union ib_gsad_message *message, size_t size)
{
	struct adapter *adapter = adapter_of_file(file);

	if (message->header.type == IB_GSAD_ADAPTER) {
		if (message->adapter.version != IB_GSAD_VERSION)
			return -EPROTO;
		if (size != sizeof(message->adapter))
			return -EINVAL;
		return adapter ? adapter_update(adapter, &message->adapter)
			       : claim(file, &message->adapter);
	}
	if (!adapter || !port_at(adapter, message->header.port))
		return -EINVAL;

	if (message->header.type == IB_GSAD_PACKET && size >= IB_GSAD_PACKET_SIZE(0))
		return datagram_receive(adapter, &message->packet, size - IB_GSAD_PACKET_SIZE(0));
	if (message->header.type == IB_GSAD_QUERY && size == sizeof(message->query))
		return hear_answer(adapter, &message->query);
	if (message->header.type != IB_GSAD_VERDICT || size != sizeof(message->verdict))
		return -EINVAL;
	requester_hear(adapter, &message->verdict);
	return 0;
}

static ssize_t channel_write(struct file *file, const char __user *buffer, size_t size,
			     loff_t *position)
{
	union ib_gsad_message *message;
	int err;

	BUILD_BUG_ON(sizeof(*message) != sizeof(message->packet));
	if (size < offsetofend(struct ib_gsad_adapter, version) || size > sizeof(*message))
		return -EINVAL;
	message = memdup_user(buffer, size);
	if (IS_ERR(message))
		return PTR_ERR(message);
	err = hear(file, message, size);
	kfree(message);
	return err ?: size;
}

static bool has_news(const struct channel *channel)
{
	return READ_ONCE(channel->status_due) || READ_ONCE(channel->queued);
}

static void describe(struct adapter *adapter, struct ib_gsad_status *status)
{
	*status = (struct ib_gsad_status){
		.header.type = IB_GSAD_STATUS,
		.number = adapter->number,
		.phase = adapter->phase,
		.error = adapter->error,
	};
	for (u32 i = 0; i < adapter->identity.port_count; i++)
		status->capabilities[i] = adapter->ports[i].rvt.port_cap_flags;
	memcpy(status->description, adapter->rvt.ibdev.node_desc, sizeof(status->description));
}

/* It never blocks: gsad polls. */
static ssize_t channel_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	struct adapter *adapter = adapter_of_file(file);
	struct letter *letter = NULL;
	struct ib_gsad_status status;
	struct channel *channel;
	ssize_t size = -EAGAIN;

	if (!adapter || room < sizeof(union ib_gsad_message))
		return -EINVAL;
	channel = &adapter->channel;

	spin_lock_irq(&adapter->lock);
	channel->stalled = false;
	if (channel->status_due) {
		channel->status_due = false;
		describe(adapter, &status);
		size = sizeof(status);
	} else if (channel->queued) {
		letter = list_first_entry(&channel->outbox, struct letter, link);
		list_del(&letter->link);
		size = letter->size;
		channel->queued--;
		if (++channel->collected % (OUTBOX_DEPTH / 2) == 0)
			wake_up(&channel->writers);
	}
	spin_unlock_irq(&adapter->lock);

	if (size > 0 && (letter ? copy_to_user(buffer, letter->message, size)
				: copy_to_user(buffer, &status, sizeof(status))))
		size = -EFAULT;
	kfree(letter);
	return size;
}

static __poll_t channel_poll(struct file *file, poll_table *table)
{
	struct adapter *adapter = adapter_of_file(file);

	if (!adapter)
		return EPOLLERR;
	poll_wait(file, &adapter->channel.readers, table);
	return EPOLLOUT | (has_news(&adapter->channel) ? EPOLLIN : 0);
}

/* Whoever has the descriptor is the fabric, and can write into the kernel's queue pairs. */
static int channel_open_file(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file->private_data = NULL;
	return stream_open(inode, file);
}

static int channel_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		adapter_release(file->private_data);
	return 0;
}

static const struct file_operations channel_operations = {
	.owner = THIS_MODULE,
	.open = channel_open_file,
	.release = channel_release,
	.read = channel_read,
	.write = channel_write,
	.poll = channel_poll,
};

struct miscdevice channel_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = IB_GSAD_NAME,
	.fops = &channel_operations,
	.mode = 0600,
};
