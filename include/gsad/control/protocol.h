/*
 * The control protocol: one call per connection, in lines of JSON.
 *
 *	-> {"command": "link down", "arguments": ["h0:1"], ...}
 *	<- {"item": ...}	any number, from a command that follows something
 *	<- {"result": ...}	or {"error": "..."}; then the connection closes
 *
 * A command that follows something sends its first item at once. An item with a member "bytes" is
 * followed by that many raw ones. A client that shuts down its sending side asks for the end of a
 * call, and may read what is left.
 */
#pragma once

/* A client gets this long to make its request, and to read the end of the reply. */
#define CLIENT_PATIENCE_SECONDS 30
