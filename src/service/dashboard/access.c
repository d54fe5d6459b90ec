#include "service/dashboard/access.h"

#include "base/file.h"
#include "base/hostlist.h"
#include "base/listener.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

enum {
    SHORTEST_TOKEN = 16
};

static int read_token(struct pool *pool, const char *path, struct access *access,
                      struct error *error)
{
    char *text = file_read_text(pool, path, error);

    if (!text)
        return -1;
    access->token = text_trim(text);

    size_t length = 0;
    while (isgraph((unsigned char)access->token[length]))
        length++;
    if (length < SHORTEST_TOKEN || access->token[length] != '\0')
        return error_set(error,
                         "%s must hold one token of at least %d characters, with no space; "
                         "`openssl rand -hex 24` makes one",
                         path, SHORTEST_TOKEN);
    return 0;
}

/* Without its port, its brackets or a final dot. */
static const char *bare_host(struct pool *pool, const char *host)
{
    if (*host == '[')
        return pool_strndup(pool, host + 1, strcspn(host + 1, "]"));

    size_t length = strcspn(host, ":");
    return pool_strndup(pool, host, length > 0 && host[length - 1] == '.' ? length - 1 : length);
}

static bool is_loopback(struct pool *pool, int listener)
{
    const char *address = listener_address(pool, listener);

    return text_starts_with(address, "127.") || text_starts_with(address, "[::1]") ||
           text_starts_with(address, "[::ffff:127.");
}

static void list_hosts(struct pool *pool, const struct dashboard_settings *settings,
                       const char *address, struct strings *hosts)
{
    char own[HOST_NAME_MAX + 1] = "";

    STRINGS_ADD(pool, hosts, "localhost", bare_host(pool, address));
    if (gethostname(own, sizeof own - 1) == 0)
        STRINGS_ADD(pool, hosts, pool_strdup(pool, own),
                    pool_strndup(pool, own, strcspn(own, ".")));
    for (size_t i = 0; i < settings->hosts.count; i++)
        strings_add(pool, hosts, bare_host(pool, settings->hosts.items[i]));
}

int access_open(struct pool *pool, const struct dashboard_settings *settings, struct access *access,
                struct error *error)
{
    const char *address = settings->listen ? settings->listen : DASHBOARD_DEFAULT_LISTEN;

    if (*address && address[strspn(address, "0123456789")] == '\0')
        address = pool_printf(pool, "127.0.0.1:%s", address);
    if (settings->token_file && read_token(pool, settings->token_file, access, error) < 0)
        return -1;
    list_hosts(pool, settings, address, &access->hosts);

    int listener = listener_open(pool, address, error);
    if (listener < 0 || access->token || is_loopback(pool, listener))
        return listener;
    close(listener);
    return error_set(error,
                     "other hosts can reach %s, so the dashboard needs a token there: give "
                     "--token-file, or listen on " DASHBOARD_DEFAULT_LISTEN,
                     address);
}

/*
 * A hostile page can point a name of its own at this address, and then read it as its own site. It
 * cannot do that with an address, so any address will do.
 */
bool access_allows_host(const struct access *access, struct pool *pool, const char *host)
{
    if (!host)
        return false;
    host = bare_host(pool, host);
    if (host_is_address(host))
        return true;
    for (size_t i = 0; *host && i < access->hosts.count; i++) {
        if (strcasecmp(host, access->hosts.items[i]) == 0)
            return true;
    }
    return false;
}

/* A browser sends USER:PASSWORD in base64. The user may be anything. */
static const char *password_in(struct pool *pool, const char *encoded)
{
    size_t length = strlen(encoded);
    char *decoded = pool_alloc(pool, length + 1, 1);

    if (EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)encoded, (int)length) < 0)
        return "";

    const char *colon = strchr(decoded, ':');
    return colon ? colon + 1 : "";
}

bool access_allows_reader(const struct access *access, struct pool *pool, const char *authorization)
{
    if (!access->token)
        return true;

    struct strings words = strings_split(pool, authorization ? authorization : "", " ");
    const char *given = "";
    if (words.count == 2 && strcasecmp(words.items[0], "Bearer") == 0)
        given = words.items[1];
    else if (words.count == 2 && strcasecmp(words.items[0], "Basic") == 0)
        given = password_in(pool, words.items[1]);
    return strlen(given) == strlen(access->token) &&
           CRYPTO_memcmp(given, access->token, strlen(given)) == 0;
}
