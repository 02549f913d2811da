#include "top_rates.h"

#include <stdio.h>
#include <stdlib.h>

#include "gsad/util/macros.h"
#include "gsad/util/time.h"

#define KEY_SIZE 32
#define MAX_COUNTS 3

/* A list in the result. Its rows are found by name, so that two samples' can be paired. */
struct table {
	const char *name;
	const char *counts[MAX_COUNTS + 1]; /* the members that become rates */
	void (*collect)(json_t *rows, const struct sample *sample);
};

/* Below 2^63, so that two can be added. */
static uint64_t count_at(const json_t *object, const char *key)
{
	return (uint64_t)MAX(json_integer_at(object, key), 0);
}

/* Adds one port's counts, which are by name, to those of the others. */
static void add_counts(json_t *rows, const char *heading, const char *key, json_t *counts)
{
	const char *name;
	json_t *count, *row;

	json_object_foreach(counts, name, count) {
		if (!json_integer_value(count))
			continue;
		if (!json_object_get(rows, name))
			json_object_set_new(rows, name, json_of({ heading, json_string(name) }));
		row = json_object_get(rows, name);
		json_object_set_new(row, key,
				    json_count(count_at(row, key) + count_at(counts, name)));
	}
}

static void collect_classes(json_t *rows, const struct sample *sample)
{
	const json_t *port;
	size_t index;

	json_array_foreach(json_object_get(sample->stats, "ports"), index, port) {
		add_counts(rows, "class", "received", json_object_get(port, "received"));
		add_counts(rows, "class", "sent", json_object_get(port, "sent"));
	}
}

static void collect_drops(json_t *rows, const struct sample *sample)
{
	const json_t *port;
	size_t index;

	json_array_foreach(json_object_get(sample->stats, "ports"), index, port)
		add_counts(rows, "reason", "dropped", json_object_get(port, "drops"));
}

static void collect_clients(json_t *rows, const struct sample *sample)
{
	char id[KEY_SIZE];
	json_t *client;
	size_t index;

	json_array_foreach(json_object_get(sample->status, "clients"), index, client) {
		snprintf(id, sizeof(id), "%lld", json_integer_at(client, "id"));
		json_object_set_new(rows, id, json_copy(client));
	}
}

static const struct table tables[] = {
	{ "classes", { "received", "sent" }, collect_classes },
	{ "drops", { "dropped" }, collect_drops },
	{ "clients", { "sent", "received", "timeouts" }, collect_clients },
};

/* To a tenth where that matters. */
static json_t *rate_json(uint64_t rise, uint64_t span)
{
	double rate = (double)rise * SECOND / (double)span;

	if (rate >= 100)
		return json_count((uint64_t)MIN(rate + 0.5, (double)INT64_MAX));
	return json_real((double)(long long)(rate * 10 + 0.5) / 10);
}

struct ranked_row {
	json_t *row;
	uint64_t rise;
	size_t place;
};

static int compare_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	if (a->rise != b->rise)
		return a->rise > b->rise ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

/* Returns the sum of the rises. A sum over ports falls when one goes, which is no rise. */
static uint64_t add_rates(json_t *row, const json_t *old, const struct table *table, uint64_t span)
{
	uint64_t sum = 0;

	for (const char *const *count = table->counts; *count; count++) {
		uint64_t now = count_at(row, *count), rise = now - MIN(count_at(old, *count), now);
		char key[KEY_SIZE];

		snprintf(key, sizeof(key), "%s_per_second", *count);
		json_object_set_new(row, *count, json_count(now));
		json_object_set_new(row, key, rate_json(rise, span));
		sum += rise;
	}
	return sum;
}

static json_t *table_json(const struct table *table, const struct sample *before,
			  const struct sample *after)
{
	json_t *old = json_object(), *rows = json_object(), *list = NULL, *row;
	uint64_t span = MAX(after->time - before->time, 1);
	struct ranked_row *ranked;
	const char *name;
	size_t count = 0;

	table->collect(old, before);
	table->collect(rows, after);
	ranked = calloc(json_object_size(rows) + 1, sizeof(*ranked));
	if (ranked) {
		json_object_foreach(rows, name, row) {
			uint64_t rise = add_rates(row, json_object_get(old, name), table, span);

			ranked[count] = (struct ranked_row){ row, rise, count };
			count++;
		}
		qsort(ranked, count, sizeof(*ranked), compare_rows);
		list = json_array();
	}
	for (size_t i = 0; i < count; i++)
		json_array_append(list, ranked[i].row);
	free(ranked);
	json_decref(old);
	json_decref(rows);
	return list;
}

static json_t *queues_json(const json_t *stats)
{
	json_t *ports = json_deep_copy(json_object_get(stats, "ports")), *port;
	size_t index;

	json_array_foreach(ports, index, port) {
		json_object_del(port, "received");
		json_object_del(port, "sent");
		json_object_del(port, "drops");
	}
	return ports;
}

json_t *rates_between(const struct sample *before, const struct sample *after)
{
	const struct json_member members[] = {
		{ "time", json_now() },
		{ "seconds", json_real((double)(after->time - before->time) / SECOND) },
		{ "pool", json_deep_copy(json_object_get(after->stats, "pool")) },
		{ "ports", queues_json(after->stats) },
	};
	json_t *rates = json_from(members);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		json_object_set_new(rates, tables[i].name, table_json(&tables[i], before, after));
	return rates;
}
