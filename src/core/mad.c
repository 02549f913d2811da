#include "gsad/core/mad.h"

#include <errno.h>
#include <stdlib.h>

void header_init(struct umad_hdr *header, uint8_t mgmt_class, uint8_t class_version, uint8_t method,
		 uint16_t attribute, uint32_t modifier)
{
	header->base_version = UMAD_BASE_VERSION;
	header->mgmt_class = mgmt_class;
	header->class_version = class_version;
	header->method = method;
	header->attr_id = htobe16(attribute);
	header->attr_mod = htobe32(modifier);
}

/* Doubles, since tables grow a record at a time. */
static int reserve(struct mad *mad, size_t length)
{
	uint32_t capacity = (uint32_t)MAX(length, MIN(2 * mad->capacity, MAD_MAX_LENGTH));
	bool on_heap = mad->data != mad->packet;
	uint8_t *data = realloc(on_heap ? mad->data : NULL, capacity);

	if (!data)
		return -ENOMEM;
	if (!on_heap)
		memcpy(data, mad->packet, MAD_SIZE);
	mad->data = data;
	mad->capacity = capacity;
	return 0;
}

int mad_resize(struct mad *mad, size_t length)
{
	size_t kept = MAX(mad->length, MAD_SIZE);

	if (length > MAD_MAX_LENGTH)
		return -EMSGSIZE;
	if (length > mad->capacity && reserve(mad, length))
		return -ENOMEM;
	if (length > kept)
		memset(mad->data + kept, 0, length - kept);
	mad->length = (uint32_t)length;
	return 0;
}

void mad_shrink(struct mad *mad)
{
	if (mad->data != mad->packet)
		free(mad->data);
	mad->data = mad->packet;
	mad->capacity = MAD_SIZE;
	mad->length = MAD_SIZE;
}
