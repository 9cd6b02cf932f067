/* scratch.c: the folder of the tables that end with the session. */
#include "base/path.h"
#include "script/state.h"

bool session_scratch_location(Session *session, const char **out, Error *err)
{
    const char *parent = path_resolve(session->arena, NULL, session->runtime->spill_directory);
    TRY(session->scratch.path ||
        private_folder_open(&session->scratch, parent, "hivefeed-tables-", NULL, err));
    *out = arena_printf(session->arena, "%s/%zu", session->scratch.path, session->scratch_tables++);
    return true;
}
