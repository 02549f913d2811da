#include "gsad/hw/host_info.h"

#include <stdlib.h>

#define VALUE_SIZE 128
#define UNKNOWN "unknown"

struct cpu {
	char number[VALUE_SIZE], model[VALUE_SIZE], mhz[VALUE_SIZE];
};

/* Asked each time, since a node is often named after gsad has started. */
static const char *host_info_name(struct vendor_host *host, const struct node *node UNUSED)
{
	struct host_info *info = container_of(host, struct host_info, host);
	struct utsname names;
	bool has_domain;

	if (uname(&names))
		return UNKNOWN;
	has_domain = names.domainname[0] && strcmp(names.domainname, "(none)") != 0;
	snprintf(info->name, sizeof(info->name), "%s%s%s", names.nodename, has_domain ? "." : "",
		 has_domain ? names.domainname : "");
	return info->name;
}

static void print_cpu(FILE *out, const struct cpu *cpu)
{
	if (cpu->number[0])
		fprintf(out, "cpu %s: model %s MHZ %s\n", cpu->number, cpu->model, cpu->mhz);
}

char *host_info_describe_cpus(FILE *cpuinfo)
{
	char *text = NULL, *line = NULL, number[VALUE_SIZE];
	size_t text_size, line_size = 0;
	FILE *out = open_memstream(&text, &text_size);
	struct cpu cpu = { 0 };

	if (!out)
		return NULL;
	while (getline(&line, &line_size, cpuinfo) > 0) {
		if (sscanf(line, "processor : %127[0-9]", number) == 1) {
			print_cpu(out, &cpu);
			/* ARM, for one, tells neither. */
			cpu = (struct cpu){ .model = UNKNOWN, .mhz = UNKNOWN };
			memcpy(cpu.number, number, sizeof(number));
		} else if (sscanf(line, "model name : %127[^\n]", cpu.model) != 1) {
			sscanf(line, "cpu MHz : %127[^\n]", cpu.mhz);
		}
	}
	print_cpu(out, &cpu);
	free(line);
	fclose(out);
	return text;
}

/* Read once: that interrupts every processor, which the fabric must not be able to do at will. */
static const char *host_info_cpus(struct vendor_host *host, const struct node *node UNUSED)
{
	struct host_info *info = container_of(host, struct host_info, host);
	FILE *cpuinfo = info->cpus ? NULL : fopen("/proc/cpuinfo", "re");

	if (cpuinfo) {
		info->cpus = host_info_describe_cpus(cpuinfo);
		fclose(cpuinfo);
	}
	return info->cpus ? info->cpus : "";
}

void host_info_init(struct host_info *info)
{
	*info = (struct host_info){ .host = { host_info_name, host_info_cpus } };
}

void host_info_destroy(struct host_info *info)
{
	free(info->cpus);
	info->cpus = NULL;
}
