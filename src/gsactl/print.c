#include "print.h"

void print_pool(const json_t *pool)
{
	printf("pool: %lld of %lld buffers in use, peak %lld, %lld reserved, ceiling %lld\n",
	       json_integer_at(pool, "in_use"), json_integer_at(pool, "size"),
	       json_integer_at(pool, "peak"), json_integer_at(pool, "reserved"),
	       json_integer_at(pool, "max"));
}

void print_queues(const json_t *port)
{
	printf("\n%s: sending %lld of %lld, receiving %lld of %lld, %lld buffers held\n",
	       json_string_at(port, "name"), json_integer_at(port, "sending"),
	       json_integer_at(port, "send_depth"), json_integer_at(port, "receiving"),
	       json_integer_at(port, "recv_depth"), json_integer_at(port, "buffers"));
}

void print_place(const json_t *place)
{
	fputs(json_string_at(place, "node"), stdout);
	if (json_object_get(place, "port"))
		printf(":%lld", json_integer_at(place, "port"));
}
