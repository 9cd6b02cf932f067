/* address.h: "host", "host:port", and the same with an IPv6 address in brackets. */
#pragma once

#include "base/str.h"

#define ADDRESS_BYTES 272 /* Room for the longest, with its NUL. */

typedef struct Address {
    char host[ADDRESS_BYTES]; /* Without brackets. */
    uint16_t port;
} Address;

/* All but the ":port", if there is one. */
Str address_host(Str text);
/* With a `usual_port` of 0, the text must have its own. */
MUST_USE bool address_parse(Str text, uint16_t usual_port, Address *out);
