#include "node/agent/collectors/collectors.h"
#include "node/agent/fields.h"
#include "node/agent/scan.h"

static const char *const USUAL_FIELDS[] = {
    "*_InErrors",
    "*_InErrs",
    "Ip_Forwarding",
    "Ip6_InOctets",
    "Ip6_OutOctets",
    "IpExt_InOctets",
    "IpExt_OutOctets",
    "Icmp_InMsgs",
    "Icmp_OutMsgs",
    "Icmp6_InMsgs",
    "Icmp6_OutMsgs",
    "TcpExt_Listen*",
    "TcpExt_Syncookies*",
    "TcpExt_TCPSynRetrans",
    "TcpExt_TCPTimeouts",
    "Tcp_ActiveOpens",
    "Tcp_InSegs",
    "Tcp_OutSegs",
    "Tcp_OutRsts",
    "Tcp_PassiveOpens",
    "Tcp_RetransSegs",
    "Tcp_CurrEstab",
    "Udp_InDatagrams",
    "Udp_OutDatagrams",
    "Udp_NoPorts",
    "Udp_RcvbufErrors",
    "Udp_SndbufErrors",
    "Udp6_InDatagrams",
    "Udp6_OutDatagrams",
    "Udp6_NoPorts",
    "Udp6_RcvbufErrors",
    "Udp6_SndbufErrors",
    NULL,
};

struct state {
    struct source tables[2];
    struct source ipv6;
    struct fields fields;
};

static const struct option_row *options(struct collector_context *context)
{
    struct state *state = context->state;

    *state = (struct state){
        .tables = {{.path = "proc/net/netstat"}, {.path = "proc/net/snmp"}},
        .ipv6.path = "proc/net/snmp6",
        .fields = {context->pool, "node_netstat", "the kernel's network counters", METRIC_UNTYPED},
    };
    strings_add_all(context->pool, &state->fields.wanted, USUAL_FIELDS);
    return COLLECTOR_OPTIONS(
        context, {"--netstat-field", 0, "PATTERN", "More protocol counters, such as 'TcpExt_*'",
                  .texts = &state->fields.wanted, .mistaken_for = "--collector.netstat.*"});
}

/* Each protocol has a line of keys and a line of values: "Tcp: InSegs ...", "Tcp: 5 ...". */
static void add_table(struct fields *fields, struct batch *batch, char *text)
{
    char *keys;
    char *values;

    while ((keys = scan_line(&text)) && (values = scan_line(&text))) {
        char *protocol = scan_word(&keys);
        protocol[strcspn(protocol, ":")] = '\0';
        scan_word(&values);
        while (*keys)
            fields_add(fields, batch, protocol, scan_word(&keys), "", scan_number(&values));
    }
}

/* Each line is like "Udp6InErrors 5". */
static void add_ipv6(struct fields *fields, struct batch *batch, char *text)
{
    for (char *line; (line = scan_line(&text));) {
        const char *name = scan_word(&line);
        size_t length = strcspn(name, "6") + 1;
        char protocol[16] = "";

        if (name[length - 1] && length < sizeof protocol) {
            memcpy(protocol, name, length);
            fields_add(fields, batch, protocol, name + length, "", scan_number(&line));
        }
    }
}

static int collect(struct collector_context *context, struct batch *batch, struct error *error)
{
    struct state *state = context->state;
    char *text;

    fields_rewind(&state->fields);
    for (size_t i = 0; i < COUNT_OF(state->tables); i++) {
        text = source_text(context->host, &state->tables[i], error);
        if (!text)
            return -1;
        add_table(&state->fields, batch, text);
    }
    text = source_text(context->host, &state->ipv6, NULL);
    if (text)
        add_ipv6(&state->fields, batch, text);
    return 0;
}

const struct collector NETSTAT_COLLECTOR = {
    .name = "netstat",
    .summary = "IP, TCP and UDP counters",
    .of_host = true,
    .state_size = sizeof(struct state),
    .options = options,
    .collect = collect,
};
