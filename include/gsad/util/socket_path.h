/* Where gsad listens. All in the header, because the preload library links only libc. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SYSTEM_SOCKET "/run/gsad/gsad.sock"

/* These return 0 or -ENAMETOOLONG. */

static inline int socket_address(struct sockaddr_un *address, const char *directory,
				 const char *path)
{
	int length;

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	length = snprintf(address->sun_path, sizeof(address->sun_path), "%s%s", directory, path);
	return length >= 0 && (size_t)length < sizeof(address->sun_path) ? 0 : -ENAMETOOLONG;
}

static inline int socket_default_address(struct sockaddr_un *address)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");

	if (geteuid() && runtime && *runtime)
		return socket_address(address, runtime, "/gsad/gsad.sock");
	return socket_address(address, "", SYSTEM_SOCKET);
}

/* Of the gsad that gsactl and attached programs talk to. */
static inline int socket_client_address(struct sockaddr_un *address)
{
	const char *path = getenv("GSAD_SOCKET");

	return path && *path ? socket_address(address, "", path) : socket_default_address(address);
}
