/* encryption.h: a job's `encrypt`, as plain data. */
#pragma once

#include "feed/credential.h"

/* A file that holds one public key. */
typedef struct Recipient {
    const char *file;
} Recipient;

typedef struct Encryption {
    ARRAY(Recipient) recipients; /* Empty if the feed is not encrypted. */
    Credential signer, passphrase;
    bool armor;
} Encryption;
