/* The parts of a run that are only ever read whole, and so are stored as JSON. */
#ifndef MUSTER_STORE_DOCUMENTS_H
#define MUSTER_STORE_DOCUMENTS_H

#include "base/json.h"
#include "model/run.h"

/* Reading never fails: it notes damage and carries on with something harmless. */
struct document_reader {
    struct pool *pool;
    size_t node_count;
    bool damaged;
};

json_t *document_of_indexes(const struct indexes *indexes);
json_t *document_of_settings(const struct settings *settings);
json_t *document_of_test(const struct test *test);
json_t *document_of_conclusion(const struct conclusion *conclusion);

struct indexes document_read_nodes(struct document_reader *reader, const json_t *document);
struct settings document_read_settings(struct document_reader *reader, const json_t *document);
struct test *document_read_test(struct document_reader *reader, const json_t *document);
struct conclusion document_read_conclusion(struct document_reader *reader, const json_t *document);

#endif
