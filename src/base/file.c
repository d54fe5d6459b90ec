#include "base/file.h"

#include "base/encoding.h"
#include "base/pasted.h"
#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_TEXT (64 * MIB)

int file_read_descriptor(int descriptor, size_t limit, struct buffer *content)
{
    char chunk[16384];

    buffer_add(content, "");
    for (;;) {
        ssize_t length = read(descriptor, chunk, sizeof chunk);
        if (length < 0 && errno == EINTR)
            continue;
        if (length <= 0)
            return (int)length;
        if (content->length + (size_t)length > limit) {
            errno = EFBIG;
            return -1;
        }
        buffer_add_bytes(content, chunk, (size_t)length);
    }
}

int file_read(const char *path, size_t limit, struct buffer *content, struct error *error)
{
    bool standard_input = strcmp(path, "-") == 0;
    int descriptor = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = descriptor >= 0 && file_read_descriptor(descriptor, limit, content) == 0;

    if (!was_read)
        error_errno(error, "cannot read %s", path);
    if (descriptor >= 0 && !standard_input)
        close(descriptor);
    return was_read ? 0 : -1;
}

/* What PowerShell's redirection and Notepad's "Unicode" write. */
static int decode_utf16(struct buffer *content)
{
    size_t unread = content->length;
    size_t room = 2 * content->length;
    char *decoded = pool_alloc(content->pool, room + 1, 1);
    char *in = content->data;
    char *out = decoded;

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return -1;
    size_t converted = iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);

    content->data = decoded;
    content->length = (size_t)(out - decoded);
    content->capacity = content->length + 1;
    return converted == (size_t)-1 ? -1 : 0;
}

static void tidy(char *text)
{
    char *out = text;

    encoding_plain_spaces(text, text_strip_escapes(text, strlen(text)));
    for (const char *in = text; *in;) {
        size_t plain = strcspn(in, "\r\x1a");
        if (plain > 0) {
            memmove(out, in, plain);
            in += plain;
            out += plain;
        } else if (*in == '\r') {
            size_t returns = strspn(in, "\r");
            bool has_newline = in[returns] == '\n';
            size_t line_ends = has_newline ? 1 : returns;
            memset(out, '\n', line_ends);
            in += returns + has_newline;
            out += line_ends;
        } else if (in[0] == '\x1a' && in[1] == '\0') {
            in++; /* DOS's end of file */
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

char *file_read_foreign_text(struct pool *pool, const char *path, struct error *error)
{
    struct buffer content = {.pool = pool};

    if (file_read(path, LARGEST_TEXT, &content, error) < 0)
        return NULL;

    const char *unpacker = encoding_unpacker(buffer_text(&content));
    if (unpacker) {
        error_set(error, "%s is compressed; unpack it with %s", path, unpacker);
        return NULL;
    }

    bool utf16 = encoding_has_utf16_mark(buffer_text(&content));
    if ((utf16 && decode_utf16(&content) < 0) || strlen(buffer_text(&content)) != content.length) {
        error_set(error, "%s is not a text file; save it as UTF-8", path);
        return NULL;
    }
    tidy(content.data);
    return content.data;
}

char *file_read_text(struct pool *pool, const char *path, struct error *error)
{
    char *text = file_read_foreign_text(pool, path, error);

    if (text)
        pasted_drop_prompts(text);
    return text;
}

int file_replace(struct pool *pool, const char *path, const char *text, struct error *error)
{
    char *draft = pool_printf(pool, "%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);

    if (descriptor < 0)
        return error_errno(error, "cannot write %s", path);

    errno = ENOSPC; /* what a short write means */
    bool written = write(descriptor, text, strlen(text)) == (ssize_t)strlen(text);
    if (close(descriptor) == 0 && written && rename(draft, path) == 0)
        return 0;
    error_errno(error, "cannot write %s", path);
    unlink(draft);
    return -1;
}

int file_list(struct pool *pool, int parent, const char *path, struct strings *names)
{
    int descriptor = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;

    DIR *directory = fdopendir(descriptor);
    if (!directory) {
        close(descriptor);
        return -1;
    }
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] != '.')
            strings_add(pool, names, pool_strdup(pool, entry->d_name));
    }
    closedir(directory);
    strings_sort(names);
    return 0;
}

int file_make_directory(const char *path, struct error *error)
{
    char partial[PATH_MAX];
    size_t length = strlen(path);

    if (length == 0 || length >= sizeof partial)
        return error_set(error, "'%.200s' is not a usable directory name", path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        if (access(partial, F_OK) < 0 && mkdir(partial, 0700) < 0 && errno != EEXIST)
            return error_errno(error, "cannot create %s", partial);
    }
    return 0;
}

static bool is_executable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *file_find_program(struct pool *pool, const char *name)
{
    const char *search = getenv("PATH");
    struct strings directories = strings_split(pool, search ? search : "/bin:/usr/bin", ":");

    if (strchr(name, '/'))
        return is_executable(name) ? name : NULL;
    for (size_t i = 0; i < directories.count; i++) {
        const char *path = pool_printf(pool, "%s/%s", directories.items[i], name);
        if (is_executable(path))
            return path;
    }
    return NULL;
}

const char *file_working_directory(struct pool *pool)
{
    char path[PATH_MAX];

    return pool_strdup(pool, getcwd(path, sizeof path));
}

const char *file_own_path(struct pool *pool)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);

    return pool_strndup(pool, path, length > 0 ? (size_t)length : 0);
}

const char *file_xdg_directory(struct pool *pool, const char *variable, const char *fallback)
{
    const char *stated = getenv(variable);
    const char *home = getenv("HOME");

    if (stated && stated[0] == '/')
        return pool_printf(pool, "%s/muster", stated);
    return home && *home ? pool_printf(pool, "%s/%s/muster", home, fallback) : NULL;
}
