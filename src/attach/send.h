/* A program's sends: Linux's checks, then the subnet, then retries until an answer comes. */
#pragma once

#include "state.h"

/* Takes a whole message from a program, and returns what write() on a umad device would. */
int send_submit(struct message *message);
/* Tells the ring that a send is over. */
void send_settle(struct client *client, const struct slot_header *header,
		 const struct umad_hdr *mad);
/* Delivers @response, and ends the send that it answers. Returns false if none awaits it. */
bool send_answer(struct agent *agent, const struct mad *response);
void send_cancel_all(struct agent *agent);
