/* home.h: a private GnuPG home folder. It is in memory, since it may hold a secret key, and GnuPG's
 * agent ends when it goes. */
#pragma once

#include "storage/private_folder.h"

MUST_USE bool pgp_home_open(PrivateFolder *home,
                            Error *err); /* On failure the caller still closes. */
