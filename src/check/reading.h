/* What one counter of one port says, by the best of the records that there are to compare with. */
#pragma once

#include "checker.h"
#include "gsad/wire/counter.h"

enum reading_basis {
	READING_TOTAL,	  /* of unknown age */
	READING_STEADY,	  /* a total that has not risen since the earlier record */
	READING_BASELINE, /* a rise since then */
	READING_RECENT,	  /* a rise since the earlier record */
};

struct reading {
	enum counter counter;
	enum reading_basis basis;
	uint64_t count;
	uint64_t span; /* of a rise; 0 if it is not known */
	bool saturated;
	enum severity severity;
};

/* The latest rise, not judged. False if no other record has the counter. */
bool reading_rise(const struct checker *checker, const struct fabric_port *port,
		  enum counter counter, struct reading *reading);

struct reading reading_judge(const struct checker *checker, const struct fabric_port *port,
			     enum counter counter);

/* Continues a finding's text: "5000 SymbolErrorCounter in 10 s". */
void reading_describe(struct finding *finding, const struct reading *reading);

/* The worst of the counters that blame the cable at @port. */
struct reading reading_of_cable(const struct checker *checker, const struct fabric_port *port);

/* Continues a finding's text with all of those that are findings: "leaf1:3 has ... and ...". */
void reading_describe_cable(const struct checker *checker, struct finding *finding,
			    const struct fabric_port *port);
