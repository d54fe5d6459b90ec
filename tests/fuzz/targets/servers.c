/*
 * The answers of InfluxDB, Elasticsearch and AWS. The linker puts the input in the place of libcurl
 * and of the `aws` command, so nothing is sent. Each part is one answer.
 */
#include "fuzz.h"

#include "export/elasticsearch/client.h"
#include "export/influx.h"
#include "export/libraries.h"
#include "provision/ec2_survey.h"

#include <stdlib.h>

#define URL "http://server.invalid"

static struct {
    struct input *input;
    curl_write_callback write;
    void *context;
    long status;
    size_t requests;
} exchange;

CURLcode __wrap_curl_easy_setopt(CURL *handle, CURLoption option, ...);
CURLcode __wrap_curl_easy_setopt(CURL *handle, CURLoption option, ...)
{
    va_list arguments;

    (void)handle;
    va_start(arguments, option);
    if (option == CURLOPT_WRITEFUNCTION)
        exchange.write = va_arg(arguments, curl_write_callback);
    else if (option == CURLOPT_WRITEDATA)
        exchange.context = va_arg(arguments, void *);
    va_end(arguments);
    return CURLE_OK;
}

/* An answer is a status, and then the body. */
CURLcode __wrap_curl_easy_perform(CURL *handle);
CURLcode __wrap_curl_easy_perform(CURL *handle)
{
    char *body = input_next_part(exchange.input);

    (void)handle;
    exchange.requests++;
    exchange.status = strtol(body, &body, 10);
    if (exchange.status < 100 || exchange.status > 999)
        return CURLE_GOT_NOTHING;
    exchange.write(body, 1, strlen(body), exchange.context);
    return CURLE_OK;
}

CURLcode __wrap_curl_easy_getinfo(CURL *handle, CURLINFO info, ...);
CURLcode __wrap_curl_easy_getinfo(CURL *handle, CURLINFO info, ...)
{
    va_list arguments;

    (void)handle;
    EXPECT(info == CURLINFO_RESPONSE_CODE);
    va_start(arguments, info);
    *va_arg(arguments, long *) = exchange.status;
    va_end(arguments);
    return CURLE_OK;
}

int __wrap_aws_run(const struct ec2 *ec2, struct aws_call *calls, size_t count,
                   struct error *error);
int __wrap_aws_run(const struct ec2 *ec2, struct aws_call *calls, size_t count, struct error *error)
{
    (void)ec2;
    for (size_t i = 0; i < count; i++) {
        calls[i].answer = json_loads(input_next_part(exchange.input), 0, NULL);
        if (!calls[i].answer)
            return error_set(error, "it printed no JSON");
    }
    return 0;
}

static void answer_from(struct input *input)
{
    exchange.input = input;
    exchange.requests = 0;
}

static bool run_influx(struct input *input)
{
    static const char lines[] = "load value=1\n";
    static const struct influx_settings settings = {.url = URL, .database = "metrics"};
    static const atomic_bool stopping = false;

    answer_from(input);
    struct influx *influx = influx_create(&LINKED_CURL, &settings, &stopping, &input->error);
    EXPECT(influx);
    bool is_written = influx_write(influx, lines, strlen(lines), &input->error) == INFLUX_WRITTEN;
    influx_destroy(influx);

    EXPECT(!is_written || exchange.status == 204);
    expect_printable(input->error.message);
    return input_taken(input, is_written);
}

/* To the template, and then to three documents. */
static bool run_elasticsearch(struct input *input)
{
    static const struct elastic_settings settings = {.url = URL, .index = "muster"};
    struct elastic_refusals refusals = {0};
    struct strings documents = {0};

    answer_from(input);
    STRINGS_ADD(input->pool, &documents, "{}\n{}\n", "{}\n{}\n", "{}\n{}\n");
    struct elastic *elastic = elastic_open(&settings, (struct elastic_patience){0}, &input->error);
    EXPECT(elastic);
    bool is_sent = elastic_put_template(elastic, &input->error) >= 0 &&
                   elastic_send(elastic, &documents, &refusals, &input->error) == 0;
    elastic_close(elastic);

    EXPECT(refusals.count <= documents.count && exchange.requests <= 2 * documents.count);
    EXPECT(refusals.count == 0 || refusals.first.message[0] != '\0');
    expect_printable(refusals.first.message);
    expect_printable(input->error.message);
    return input_taken(input, is_sent);
}

/* To describe-instances, and then to describe-security-groups. */
static bool run_ec2(struct input *input)
{
    struct ec2 ec2 = {input->pool, .section = &(struct ec2_section){.region = "here"},
                      .cluster = "ours"};

    answer_from(input);
    if (!input_taken(input, ec2_survey_take(&ec2, &input->error) == 0))
        return false;

    const struct ec2_survey *survey = ec2.survey;
    for (size_t i = 0; i < survey->instances.count; i++) {
        const struct ec2_instance *instance = &survey->instances.items[i];
        EXPECT(instance->is_ours);
        expect_printable(instance->id);
        expect_printable(instance->host);
        expect_printable(instance->state_reason);
    }
    for (size_t i = 0; i < survey->groups.count; i++) {
        expect_printable(survey->groups.items[i].id);
        expect_printable(strings_join(input->pool, &survey->groups.items[i].ssh_ranges, " "));
    }
    return survey->instances.count > 0;
}

const struct target SERVER_TARGETS[] = {
    {"influx-answer", run_influx},
    {"elasticsearch-answer", run_elasticsearch},
    {"ec2-answer", run_ec2},
    {0},
};
