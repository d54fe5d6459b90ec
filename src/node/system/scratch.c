#include "node/system/scratch.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const LOCAL_FILESYSTEMS[] = {"ext2", "ext3", "ext4",     "xfs", "btrfs",
                                                "zfs",  "f2fs", "bcachefs", NULL};

struct mount {
    const char *point;
    const char *device; /* MAJOR:MINOR */
    const char *filesystem;
};

struct mounts {
    struct mount *items;
    size_t count;
    size_t capacity;
};

/* Read from mountinfo, since statfs on a dead file server would never return. */
static struct mounts read_mounts(const struct root *root)
{
    char *text = root_text(root, "proc/self/mountinfo");
    struct mounts mounts = {0};

    for (char *line; (line = text_next_line(&text));) {
        struct strings fields = strings_split(root->pool, line, " ");
        size_t dash = strings_find(&fields, "-");
        if (dash != NO_INDEX && dash > 4 && dash + 1 < fields.count) {
            LIST_ADD(root->pool, &mounts,
                     {.point = fields.items[4],
                      .device = fields.items[2],
                      .filesystem = fields.items[dash + 1]});
        }
    }
    return mounts;
}

static struct mount mount_of(const struct mounts *mounts, const char *path)
{
    struct mount found = {.point = "", .device = "", .filesystem = "unknown"};

    for (size_t i = 0; i < mounts->count; i++) {
        const char *point = mounts->items[i].point;
        size_t length = strlen(point);
        bool holds = text_starts_with(path, point) &&
                     (length == 1 || path[length] == '/' || path[length] == '\0');
        if (holds && length >= strlen(found.point))
            found = mounts->items[i];
    }
    return found;
}

static bool is_local(const struct mount *mount)
{
    return text_lookup(LOCAL_FILESYSTEMS, mount->filesystem) >= 0;
}

/* A container's root is an overlay on its host's disk. */
static bool may_hold_scratch(const struct mounts *mounts, const char *path)
{
    struct mount mount = mount_of(mounts, path);

    return is_local(&mount) || strcmp(mount.filesystem, "overlay") == 0;
}

static int describe(const struct root *root, const struct mounts *mounts, const char *directory,
                    struct scratch *scratch, struct error *error)
{
    char real[PATH_MAX];

    if (!realpath(directory, real) || access(real, W_OK | X_OK) < 0)
        return error_errno(error, "cannot write in %s", directory);

    struct mount mount = mount_of(mounts, real);
    scratch->directory = pool_strdup(root->pool, real);
    scratch->filesystem = mount.filesystem;
    scratch->model = root_text(root, "sys/dev/block/%s/device/model", mount.device);
    if (!scratch->model) /* a partition */
        scratch->model = root_text(root, "sys/dev/block/%s/../device/model", mount.device);
    return 0;
}

int scratch_find(const struct root *root, const char *stated, struct scratch *scratch,
                 struct error *error)
{
    const char *const usual[] = {getenv("TMPDIR"), "/scratch", "/local", "/var/tmp", "/tmp"};
    struct mounts mounts = read_mounts(root);

    *scratch = (struct scratch){0};
    if (stated)
        return describe(root, &mounts, stated, scratch, error);

    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (usual[i] && may_hold_scratch(&mounts, usual[i]) &&
            describe(root, &mounts, usual[i], scratch, error) == 0 &&
            may_hold_scratch(&mounts, scratch->directory))
            return 0;
    }
    for (size_t i = 0; i < mounts.count; i++) {
        if (is_local(&mounts.items[i]))
            return error_set(error, "no usual scratch directory is writable and on a local disk; "
                                    "name one with --scratch");
    }
    scratch->diskless = true;
    return error_set(error, "no local disk is mounted");
}
