/* The two lists that every layer passes around, and a dictionary of names. */
#ifndef MUSTER_BASE_LISTS_H
#define MUSTER_BASE_LISTS_H

#include "base/pool.h"

#include <stdbool.h>

/* Once anything is added, `items` ends with NULL and can serve as an argument vector. */
struct strings {
    const char **items;
    size_t count;
    size_t capacity;
};

/* The text is not copied. */
void strings_add(struct pool *pool, struct strings *list, const char *text);
void strings_add_all(struct pool *pool, struct strings *list, const char *const *null_terminated);
size_t strings_find(const struct strings *list, const char *text);
const char *strings_join(struct pool *pool, const struct strings *list, const char *separator);
/* Splits at any of the separators, dropping empty pieces. */
struct strings strings_split(struct pool *pool, const char *text, const char *separators);
/* Sorts as people count: n2 before n10. */
void strings_sort(struct strings *list);

#define STRINGS_ADD(pool, list, ...) \
    strings_add_all(pool, list, (const char *[]){__VA_ARGS__, NULL})

struct indexes {
    size_t *items;
    size_t count;
    size_t capacity;
};

void indexes_add(struct pool *pool, struct indexes *list, size_t index);
void indexes_add_all(struct pool *pool, struct indexes *list, const struct indexes *more);
void indexes_add_unique(struct pool *pool, struct indexes *list, size_t index);
bool indexes_contain(const struct indexes *list, size_t index);
bool indexes_equal(const struct indexes *left, const struct indexes *right);
/* Sorts and drops repeats. */
void indexes_sort(struct indexes *list);
/* The list must be sorted. */
bool indexes_search(const struct indexes *sorted, size_t index);

/* Numbers distinct names in order of first appearance. A zeroed one is empty. */
struct dictionary {
    struct strings names;
    size_t *slots;
    size_t slot_count;
};

/* Copies the name if it is new. */
size_t dictionary_add(struct pool *pool, struct dictionary *dictionary, const char *name);
size_t dictionary_find(const struct dictionary *dictionary, const char *name);

#endif
