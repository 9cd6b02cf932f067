/* cluster.h: how to reach the HBase table behind a definition. Each setting comes from the table's
 * properties, or else from SET and hbase-site.xml. */
#pragma once

#include "base/address.h"
#include "base/runtime.h"
#include "catalog/table_def.h"

typedef enum HbaseService { HBASE_REGION_SERVER, HBASE_MASTER, HBASE_SERVICE_COUNT } HbaseService;

/* Weakest first, as `hbase.rpc.protection` names them. */
typedef enum HbaseProtection {
    HBASE_AUTHENTICATION,
    HBASE_INTEGRITY,
    HBASE_PRIVACY
} HbaseProtection;

typedef struct HbaseCluster {
    const char *table; /* As HBase spells it: "name" or "namespace:name". */
    Names quorum;      /* Each is host:port. */
    const char *root_node;
    bool kerberos;
    const char *principals[HBASE_SERVICE_COUNT]; /* NULL where not set. */
    HbaseProtection least_protection, most_protection;
    int64_t silence_ms;  /* The longest wait for a server's next byte. */
    int64_t patience_ms; /* The longest that a region may be out of reach. */
    int64_t scanners;
    int64_t settle_ms; /* How long after its time a cell may still become visible. */
} HbaseCluster;

extern const char *const hbase_principal_keys[HBASE_SERVICE_COUNT];

MUST_USE bool hbase_table_name(const TableDef *table, Arena *arena, const char **out, Error *err);
MUST_USE bool hbase_cluster_read(const TableDef *table, const Runtime *runtime, Arena *arena,
                                 HbaseCluster *out, Error *err);

/* Splits host:port. */
MUST_USE bool hbase_parse_address(const char *address, Address *out, Error *err);
