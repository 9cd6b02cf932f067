#include "feed/pgp/home.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/memory.h"

static bool configure(const PrivateFolder *home, const char *name, const char *text, Error *err)
{
    OWNED(char) path = memory_printf("%s/%s", home->path, name);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = (file >= 0 && descriptor_write(file, str_of(text))) ||
              fail_errno(err, "could not write \"%s\"", path);
    if (file >= 0)
        close(file);
    return ok;
}

bool pgp_home_open(PrivateFolder *home, Error *err)
{
    TRY(private_folder_open(home, "/dev/shm", "hivefeed-pgp-",
                            "gpgconf --homedir \"$0\" --remove-socketdir", err));
    /* A fixed s2k-count spares the agent from timing the machine. */
    return configure(home, "gpg.conf",
                     "trust-model always\nno-random-seed-file\ndisable-dirmngr\n"
                     "personal-cipher-preferences AES256 AES192 AES\n"
                     "personal-digest-preferences SHA256 SHA384 SHA512\n",
                     err) &&
           configure(home, "gpg-agent.conf", "disable-scdaemon\ns2k-count 65536\n", err);
}
