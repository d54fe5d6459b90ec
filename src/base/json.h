/* What jansson lacks for text and numbers that came from outside. */
#ifndef MUSTER_BASE_JSON_H
#define MUSTER_BASE_JSON_H

#include "base/buffer.h"
#include "base/lists.h"

#include <jansson.h>

/* A printable string, whatever the bytes; null for NULL. */
json_t *json_text(const char *text);
/* In ISO 8601; null for 0. */
json_t *json_time(struct pool *pool, double wall);
json_t *json_texts(const struct strings *texts);
json_t *json_count(size_t count);
/* null for NaN and infinities. */
json_t *json_figure(double number);

/* Readers of an object's member, giving NULL, the fallback or nothing if it is absent. */
const char *json_get_text(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key, double fallback);
/* Also the fallback for a number that is negative, or too large to be a count. */
size_t json_get_count(const json_t *object, const char *key, size_t fallback);
struct strings json_get_texts(struct pool *pool, const json_t *object, const char *key);

/* With jansson's flags. Numbers keep the digits that a person would have written. */
void json_add_dump(struct buffer *out, const json_t *value, size_t flags);
/* Both take over the value. */
const char *json_to_line(struct pool *pool, json_t *value);
const char *json_to_document(struct pool *pool, json_t *value);

#endif
