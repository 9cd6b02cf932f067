/* client.h: how a command asks the daemon, and shows what it answers. */
#pragma once

#include "daemon/commands/loading.h"
#include "daemon/control/wire.h"

/* Shows a reply that says "ok", to a person. */
typedef void ShowReply(const json_t *reply);

/* Sends `request`, which it releases, and shows the events, and then the reply or its error. It
 * sets the invocation's exit status. With no daemon, `history`, `logs` and the `cancel` of a held
 * run are served from the ledger. */
MUST_USE bool client_ask(Invocation *invocation, json_t *request, ShowReply *show, Error *err);

/* These add to a request. A NULL text adds nothing. */
MUST_USE bool request_put_text(json_t *request, const char *key, const char *text, Error *err);
MUST_USE bool request_put_number(json_t *request, const char *key, const char *text, Error *err);
