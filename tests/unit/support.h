/* What the unit tests share. Each case gets a fresh pool, and runs in a directory of its own. */
#ifndef MUSTER_TESTS_SUPPORT_H
#define MUSTER_TESTS_SUPPORT_H

#include "base/lists.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

extern struct pool *pool;
extern struct error error;

int support_set_up(void **state);
int support_tear_down(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define UNIT(name) cmocka_unit_test_setup_teardown(name, support_set_up, support_tear_down)
/* With an argument, only the case of that name runs. */
#define RUN_UNITS(...)                                    \
    int main(int argc, char **argv)                       \
    {                                                     \
        const struct CMUnitTest units[] = {__VA_ARGS__};  \
        cmocka_set_test_filter(argc > 1 ? argv[1] : "*"); \
        return cmocka_run_group_tests(units, NULL, NULL); \
    }

void assert_contains(const char *text, const char *part);
/* Makes the directories above it too. */
void write_file(const char *path, const char *content);

#endif
