// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes to freed memory when it is loaded, which only a guest with the kernel's checks notices. */
#include <linux/module.h>
#include <linux/slab.h>

static int __init faulty_init(void)
{
	struct kmem_cache *cache = kmem_cache_create("faulty", 64, 0, 0, NULL);
	u8 *object = cache ? kmem_cache_alloc(cache, GFP_KERNEL) : NULL;

	if (object) {
		kmem_cache_free(cache, object);
		WRITE_ONCE(object[0], 1);
	}
	/* This checks the free objects. */
	kmem_cache_destroy(cache);
	return 0;
}
module_init(faulty_init);

MODULE_DESCRIPTION("A use after free, for testing the guest");
MODULE_LICENSE("Dual MIT/GPL");
