/* This machine's name and processors, as ibping and ibsysstat show them. */
#pragma once

#include <stdio.h>
#include <sys/utsname.h>

#include "gsad/vendor/vendor.h"

struct host_info {
	struct vendor_host host;
	char name[sizeof(struct utsname)];
	char *cpus; /* read when first asked for */
};

void host_info_init(struct host_info *info);
void host_info_destroy(struct host_info *info);

/* Turns the text of /proc/cpuinfo into ibsysstat's. The caller frees it; NULL if out of memory. */
char *host_info_describe_cpus(FILE *cpuinfo);
