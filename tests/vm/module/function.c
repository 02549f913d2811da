// SPDX-License-Identifier: GPL-2.0 OR MIT
/* As much of a PCI function in sysfs as tells the odd kinds of adapter apart. */
#include <linux/device.h>
#include <linux/module.h>

#include "vib.h"

static ssize_t vpd_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	static const char vpd[] = "\x82\x04\0Test\x90\x0e\0VA\x0bSMDL=SW_MNG\x78";

	memcpy(buffer, vpd, sizeof(vpd));
	return sizeof(vpd);
}

static DEVICE_ATTR_ADMIN_RO(vpd);

int vib_add_function(struct vib_adapter *adapter)
{
	struct device *function;

	if (!adapter->is_virtual && !adapter->is_management)
		return 0;
	function = root_device_register(adapter->name);
	if (IS_ERR(function))
		return PTR_ERR(function);
	adapter->function = function;
	if (adapter->is_virtual)
		return sysfs_create_link(&function->kobj, &function->kobj, "physfn");
	return device_create_file(function, &dev_attr_vpd);
}

void vib_remove_function(struct vib_adapter *adapter)
{
	if (adapter->function)
		root_device_unregister(adapter->function);
	adapter->function = NULL;
}
