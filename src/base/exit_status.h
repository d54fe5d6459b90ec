/* The exit codes of every command. They are a contract with scripts. */
#ifndef MUSTER_BASE_EXIT_STATUS_H
#define MUSTER_BASE_EXIT_STATUS_H

enum exit_status {
    EXIT_PASS = 0,
    EXIT_FAIL = 1,
    EXIT_ERROR = 2,
    EXIT_INCOMPLETE = 3,
    EXIT_INTERRUPTED = 130,
};

#endif
