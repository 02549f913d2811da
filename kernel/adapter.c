// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * How adapters come and go. The kernel's clients send MADs while a device is added or removed, so
 * both happen in work items, and gsad goes on serving meanwhile.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "ib_gsad.h"

static DEFINE_XARRAY_ALLOC(adapters);
static DEFINE_MUTEX(adapters_mutex);

/* Arrivals are ordered, so that ib0 belongs to the first adapter. No removal waits for another. */
static struct workqueue_struct *arrivals, *removals;

struct adapter *adapter_find(u32 number)
{
	return xa_load(&adapters, number);
}

/* With the adapter's lock held. */
static void start_leaving(struct adapter *adapter)
{
	if (adapter->phase >= IB_GSAD_LEAVING)
		return;
	adapter->phase = IB_GSAD_LEAVING;
	queue_work(removals, &adapter->leave);
}

static ssize_t vpd_show(struct device *parent, struct device_attribute *attribute, char *buffer)
{
	const struct adapter *adapter = dev_get_drvdata(parent);

	memcpy(buffer, adapter->identity.vpd, adapter->identity.vpd_size);
	return adapter->identity.vpd_size;
}

static DEVICE_ATTR_ADMIN_RO(vpd);

/* The parent has as much of a PCI function as tells the kinds of adapter apart. */
static int add_device(struct adapter *adapter)
{
	char name[sizeof(IB_GSAD_NAME ".4294967295")];
	struct device *parent;
	int err = 0;

	snprintf(name, sizeof(name), IB_GSAD_NAME ".%u", adapter->number);
	parent = root_device_register(name);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	dev_set_drvdata(parent, adapter);
	adapter->rvt.ibdev.dev.parent = parent;

	if (adapter->identity.traits & IB_GSAD_VIRTUAL)
		err = sysfs_create_link(&parent->kobj, &parent->kobj, "physfn");
	if (!err && adapter->identity.vpd_size)
		err = device_create_file(parent, &dev_attr_vpd);
	if (!err)
		err = verbs_register(adapter);
	if (err)
		root_device_unregister(parent);
	return err;
}

static void arrive(struct work_struct *work)
{
	struct adapter *adapter = container_of(work, struct adapter, arrive);
	int err = add_device(adapter);

	spin_lock_irq(&adapter->lock);
	adapter->error = err;
	if (err)
		start_leaving(adapter);
	if (adapter->phase == IB_GSAD_ARRIVING)
		adapter->phase = IB_GSAD_PRESENT;
	/* Raises the events of what has changed meanwhile. */
	for (u32 number = 1; port_at(adapter, number); number++)
		port_update(adapter, number, &port_at(adapter, number)->state);
	channel_send_status(adapter);
	spin_unlock_irq(&adapter->lock);
}

static void leave(struct work_struct *work)
{
	struct adapter *adapter = container_of(work, struct adapter, leave);

	flush_work(&adapter->arrive);
	if (!adapter->error) {
		rvt_unregister_device(&adapter->rvt);
		root_device_unregister(adapter->rvt.ibdev.dev.parent);
	}
	/* Only this frees its name, which goes with its number. */
	get_device(&adapter->rvt.ibdev.dev);
	rvt_dealloc_device(&adapter->rvt);
	mutex_lock(&adapters_mutex);
	xa_erase(&adapters, adapter->number);
	mutex_unlock(&adapters_mutex);

	spin_lock_irq(&adapter->lock);
	adapter->phase = IB_GSAD_GONE;
	channel_send_status(adapter);
	spin_unlock_irq(&adapter->lock);

	synchronize_rcu();
	put_device(&adapter->rvt.ibdev.dev);
}

static bool is_valid(const struct ib_gsad_adapter *wanted)
{
	const struct ib_gsad_identity *identity = &wanted->identity;
	const u32 neither_qp = IB_GSAD_NO_QP0 | IB_GSAD_NO_SA;

	if (identity->traits & ~IB_GSAD_ALL_TRAITS ||
	    (identity->traits & neither_qp) == neither_qp || !identity->port_count ||
	    identity->port_count > IB_GSAD_MAX_PORTS || !identity->guid_count ||
	    identity->guid_count > IB_GSAD_MAX_GUIDS || !identity->pkey_count ||
	    identity->pkey_count > IB_GSAD_MAX_PKEYS || identity->vpd_size > sizeof(identity->vpd))
		return false;
	for (u32 i = 0; i < identity->port_count; i++)
		if (!port_state_is_valid(&wanted->ports[i]))
			return false;
	return true;
}

/* With the adapter's lock held. */
static void apply(struct adapter *adapter, const struct ib_gsad_adapter *wanted)
{
	const u16 *firmware = wanted->firmware;

	if (!wanted->present) {
		start_leaving(adapter);
		return;
	}
	adapter->rvt.dparms.props.fw_ver =
		(u64)firmware[0] << 32 | (u32)firmware[1] << 16 | firmware[2];
	for (u32 number = 1; port_at(adapter, number); number++)
		port_update(adapter, number, &wanted->ports[number - 1]);
}

int adapter_update(struct adapter *adapter, const struct ib_gsad_adapter *wanted)
{
	if (!is_valid(wanted) || wanted->identity.port_count < adapter->identity.port_count)
		return -EINVAL;
	spin_lock_irq(&adapter->lock);
	apply(adapter, wanted);
	spin_unlock_irq(&adapter->lock);
	return 0;
}

static int take_over(struct adapter *adapter, const struct ib_gsad_adapter *wanted)
{
	int err = 0;

	if (wanted->present &&
	    memcmp(&adapter->identity, &wanted->identity, sizeof(wanted->identity)))
		err = -EEXIST;

	spin_lock_irq(&adapter->lock);
	if (adapter->channel.open || adapter->phase >= IB_GSAD_LEAVING)
		err = -EBUSY;
	if (!err) {
		get_device(&adapter->rvt.ibdev.dev);
		memcpy(adapter->rvt.ibdev.node_desc, wanted->description, IB_DEVICE_NODE_DESC_MAX);
		channel_open(adapter);
		apply(adapter, wanted);
	}
	spin_unlock_irq(&adapter->lock);
	return err;
}

static struct adapter *create(const struct ib_gsad_adapter *wanted)
{
	struct rvt_dev_info *rvt;
	struct adapter *adapter;
	int err;

	if (!wanted->present)
		return ERR_PTR(-ENOENT);
	rvt = rvt_alloc_device(sizeof(*adapter), wanted->identity.port_count);
	if (!rvt)
		return ERR_PTR(-ENOMEM);
	adapter = adapter_of(&rvt->ibdev);
	adapter->identity = wanted->identity;
	spin_lock_init(&adapter->lock);
	channel_init(&adapter->channel);
	INIT_WORK(&adapter->arrive, arrive);
	INIT_WORK(&adapter->leave, leave);
	for (u32 i = 0; i < adapter->identity.port_count; i++) {
		struct port *port = &adapter->ports[i];

		port->state = wanted->ports[i];
		spin_lock_init(&port->rvt.lock);
		rvt_init_port(rvt, &port->rvt, i, port->state.pkeys);
	}

	err = xa_alloc(&adapters, &adapter->number, adapter, XA_LIMIT(0, IB_GSAD_MAX_ADAPTERS - 1),
		       GFP_KERNEL);
	if (err) {
		rvt_dealloc_device(rvt);
		return ERR_PTR(err == -EBUSY ? -ENOSPC : err);
	}
	take_over(adapter, wanted);
	queue_work(arrivals, &adapter->arrive);
	return adapter;
}

/* A plane's device has the GUID of the one that it serves. */
static struct adapter *find_by_guid(const struct ib_gsad_identity *identity)
{
	struct adapter *adapter;
	unsigned long number;

	xa_for_each(&adapters, number, adapter)
		if (adapter->identity.guid == identity->guid &&
		    !((adapter->identity.traits ^ identity->traits) & IB_GSAD_NO_SA))
			return adapter;
	return NULL;
}

struct adapter *adapter_claim(const struct ib_gsad_adapter *wanted)
{
	struct adapter *adapter;
	int err = 0;

	if (!is_valid(wanted))
		return ERR_PTR(-EINVAL);
	mutex_lock(&adapters_mutex);
	adapter = find_by_guid(&wanted->identity);
	if (adapter)
		err = take_over(adapter, wanted);
	else
		adapter = create(wanted);
	mutex_unlock(&adapters_mutex);
	return err ? ERR_PTR(err) : adapter;
}

/* The adapter stays, as a real one outlives its switch. */
void adapter_release(struct adapter *adapter)
{
	spin_lock_irq(&adapter->lock);
	channel_close(adapter);
	for (u32 number = 1; port_at(adapter, number); number++)
		port_go_down(adapter, number);
	spin_unlock_irq(&adapter->lock);
	put_device(&adapter->rvt.ibdev.dev);
}

/* Each waits for its work, and removals wait for the other two. */
static void destroy_workqueues(void)
{
	struct workqueue_struct *const all[] = { removals, arrivals, send_queues };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i])
			destroy_workqueue(all[i]);
}

static int __init ib_gsad_init(void)
{
	int err = -ENOMEM;

	arrivals = alloc_ordered_workqueue(IB_GSAD_NAME "_add", 0);
	removals = alloc_workqueue(IB_GSAD_NAME "_remove", WQ_UNBOUND, 0);
	/* Programs spin on their completion queues, and storage drivers write back through us. */
	send_queues =
		alloc_workqueue(IB_GSAD_NAME, WQ_HIGHPRI | WQ_CPU_INTENSIVE | WQ_MEM_RECLAIM, 0);
	if (arrivals && removals && send_queues)
		err = misc_register(&channel_device);
	if (err)
		destroy_workqueues();
	return err;
}

static void __exit ib_gsad_exit(void)
{
	struct adapter *adapter;
	unsigned long number;

	misc_deregister(&channel_device);
	mutex_lock(&adapters_mutex);
	xa_for_each(&adapters, number, adapter) {
		spin_lock_irq(&adapter->lock);
		start_leaving(adapter);
		spin_unlock_irq(&adapter->lock);
	}
	mutex_unlock(&adapters_mutex);
	destroy_workqueues();
	xa_destroy(&adapters);
}

module_init(ib_gsad_init);
module_exit(ib_gsad_exit);
MODULE_DESCRIPTION("InfiniBand adapters on gsad's soft subnet");
MODULE_LICENSE("Dual MIT/GPL");
