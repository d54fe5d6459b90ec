/* Why a call failed. Functions that take one return -1 or NULL after filling it in. */
#ifndef MUSTER_BASE_ERROR_H
#define MUSTER_BASE_ERROR_H

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
    char message[1024];
};

/* Each returns -1, so that one statement records the cause and fails. */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Appends the meaning of errno. */
int error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts context, such as a file and line, before the message that is already there. */
int error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#endif
