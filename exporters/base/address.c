#include "base/address.h"

#include <stdio.h>

Str address_host(Str text)
{
    const char *colon = memrchr(text.data, ':', text.size);
    bool has_port = colon && !str_ends_with(text, STR("]"));
    return has_port ? str_slice(text, 0, (size_t)(colon - text.data)) : text;
}

bool address_parse(Str text, uint16_t usual_port, Address *out)
{
    Str host = address_host(text);
    int64_t port = usual_port;
    TRY(host.size == text.size || str_to_int64(str_skip(text, host.size + 1), &port));
    TRY(host.size && text.size < ADDRESS_BYTES && port >= 1 && port <= UINT16_MAX);
    if (str_starts_with(host, STR("[")) && str_ends_with(host, STR("]")))
        host = str_slice(host, 1, host.size - 1);
    snprintf(out->host, sizeof out->host, "%.*s", STR_ARG(host));
    out->port = (uint16_t)port;
    return true;
}
