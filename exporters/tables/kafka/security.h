/* security.h: the Java client's key stores and JAAS logins, set up for librdkafka. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "base/on_demand/rdkafka_symbols.h"
#include "base/runtime.h"

/* Zeroed, it is ready. It must outlive the client, as must the arena. */
typedef struct KafkaSecurity {
    ARRAY(int) files;         /* PEM text in memory, which librdkafka opens by name. */
    const char *ticket_cache; /* Kerberos; NULL for the user's own. */
} KafkaSecurity;

/* `client` is from kafka_client_settings(). Logs in to Kerberos if it names a keytab. */
MUST_USE bool kafka_security_apply(KafkaSecurity *security, const Properties *client,
                                   const Runtime *runtime, Arena *arena, rd_kafka_conf_t *conf,
                                   Error *err);
void kafka_security_release(KafkaSecurity *security);
