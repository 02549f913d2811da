/* Reads gsa.conf, and then the files in gsa.conf.d that are meant for this host. */
#pragma once

#include "gsad/config/config.h"

#define DEFAULT_CONFIG "/etc/gsad/gsa.conf"

struct config_source {
	const char *path;
	bool optional;	   /* the file may be absent, as its directory always may */
	const char *host;  /* what [match] Hosts is compared with; NULL fits none */
	const char *ports; /* "mlx5_0/1 mlx5_1/1", or NULL if no pattern is to be doubted */
	/* Optional. LOG_WARNING for a likely mistake, and LOG_INFO for what came from where. */
	void (*remark)(int priority, const char *text);
};

/* Sets @config to the defaults, overlaid with the files. On failure @config is untouched. */
int config_load(struct config *config, const struct config_source *source, struct error *error);
