#include "cluster/remote/bootstrap.h"

#include <stddef.h>

/*
 * One line, with no single quote or '!', so that it passes through any login shell, csh included.
 * The directory must be the user's own and no link, or another user could swap the program. On a
 * noexec mount `[ -x ]` fails, and the next place is tried.
 */
/* clang-format off */
static const char SCRIPT[] =
    "echo; echo " BOOTSTRAP_ARCHITECTURE "$(uname -m); "
    "read -r sum size || exit; "
    "fits() { [ -x \"$1\" ] && [ \"$(sha256sum <\"$1\")\" = \"$sum  -\" ]; }; "
    "program=$(command -v muster-node) && fits \"$program\" && exec \"$program\" session; "
    "for place in \"${TMPDIR:-/tmp}\" /var/tmp \"$HOME/.cache\"; do "
        "home=$place/muster-$(id -u); "
        "program=$home/muster-node-$(printf %.16s \"$sum\"); "
        "mkdir -p -m 700 \"$home\" 2>/dev/null; "
        "[ -L \"$home\" ] && continue; "
        "[ -O \"$home\" ] && chmod 700 \"$home\" || continue; "
        "fits \"$program\" && exec \"$program\" session; "
        "copy=$(mktemp \"$home/copy.XXXXXX\" 2>/dev/null) || continue; "
        "chmod 700 \"$copy\"; "
        "[ -x \"$copy\" ] || { rm -f \"$copy\"; continue; }; "
        "echo " BOOTSTRAP_SEND "; "
        "head -c \"$size\" >\"$copy\" || { rm -f \"$copy\"; exit 1; }; "
        "fits \"$copy\" && mv -f \"$copy\" \"$program\" && exec \"$program\" session; "
        "rm -f \"$copy\"; echo \"the copy in $home arrived damaged\" >&2; exit 1; "
    "done; "
    "echo \"found no private directory, in TMPDIR, /var/tmp or ~/.cache, that may hold a program\" >&2; "
    "exit 1";
/* clang-format on */

const char *const BOOTSTRAP_COMMAND[] = {"/bin/sh", "-c", SCRIPT, NULL};
