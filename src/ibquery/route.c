#include "route.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/wire/smp.h"

bool route_extend(struct route *route, uint8_t port)
{
	if (route->hops == ROUTE_MAX_HOPS)
		return false;
	route->ports[route->hops++] = port;
	return true;
}

int route_parse(const char *text, struct route *route)
{
	*route = (struct route){ 0 };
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
		if (!route_extend(route, (uint8_t)port))
			return -E2BIG;
		text = end;
	}
	return 0;
}

char *route_text(const struct route *route, char text[static ROUTE_TEXT_SIZE])
{
	int used = snprintf(text, ROUTE_TEXT_SIZE, "0");

	for (unsigned int hop = 0; hop < route->hops; hop++)
		used += snprintf(text + used, ROUTE_TEXT_SIZE - used, ",%u", route->ports[hop]);
	return text;
}
