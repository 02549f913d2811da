#include "gsad/hw/claim.h"

#include "gsad/io/log.h"

const char *claim_refusal(int err)
{
	switch (err) {
	case -EADDRINUSE:
		return "another program has registered for it; stop that one and reload gsad";
	case -EPROTONOSUPPORT:
		return "this port lacks the queue pair for it, as on RoCE and on split SMI and GSI "
		       "devices";
	default:
		return strerror(-err);
	}
}

void claim_note(int *refusal, int err, const struct port *port, const char *what)
{
	if (err && err != *refusal)
		log_message(err == -EPROTONOSUPPORT ? LOG_INFO : LOG_WARNING,
			    "%s: not answering %s: %s", port->name, what, claim_refusal(err));
	*refusal = err;
}
