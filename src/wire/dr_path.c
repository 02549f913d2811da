#include "gsad/wire/dr_path.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/wire/smp.h"

bool dr_path_extend(struct dr_path *path, uint8_t port)
{
	if (path->hops == DR_PATH_MAX_HOPS)
		return false;
	path->ports[path->hops++] = port;
	return true;
}

int dr_path_parse(const char *text, struct dr_path *path)
{
	*path = (struct dr_path){ 0 };
	if (*text++ != '0')
		return -EINVAL;
	while (*text) {
		unsigned long port;
		char *end;

		if (text[0] != ',' || !isdigit((unsigned char)text[1]))
			return -EINVAL;
		port = strtoul(text + 1, &end, 10);
		if (!port || port > NODE_MAX_PORTS)
			return -EINVAL;
		if (!dr_path_extend(path, (uint8_t)port))
			return -E2BIG;
		text = end;
	}
	return 0;
}

char *dr_path_text(const struct dr_path *path, char text[static DR_PATH_TEXT_SIZE])
{
	int used = snprintf(text, DR_PATH_TEXT_SIZE, "0");

	for (unsigned int hop = 0; hop < path->hops; hop++)
		used += snprintf(text + used, DR_PATH_TEXT_SIZE - used, ",%u", path->ports[hop]);
	return text;
}

void smp_init_directed(struct umad_smp *smp, const struct dr_path *path, uint16_t attribute,
		       uint32_t modifier)
{
	smp->base_version = UMAD_BASE_VERSION;
	smp->mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE;
	smp->class_version = SMP_CLASS_VERSION;
	smp->method = UMAD_METHOD_GET;
	smp->attr_id = htobe16(attribute);
	smp->attr_mod = htobe32(modifier);
	smp->dr_slid = htobe16(LID_PERMISSIVE);
	smp->dr_dlid = htobe16(LID_PERMISSIVE);
	smp->hop_cnt = path->hops;
	memcpy(smp->initial_path + 1, path->ports, path->hops);
}
