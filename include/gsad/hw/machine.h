/* This machine's name and processors, as ibping and ibsysstat show them. */
#pragma once

#include <stdio.h>
#include <sys/utsname.h>

#include "gsad/vendor/vendor.h"

struct machine {
	struct vendor_host host;
	char name[sizeof(struct utsname)];
	char *cpus; /* read when first asked for */
};

void machine_init(struct machine *machine);
void machine_destroy(struct machine *machine);

/* Turns the text of /proc/cpuinfo into ibsysstat's. The caller frees it; NULL if out of memory. */
char *machine_describe_cpus(FILE *cpuinfo);
