#include "node/gpu/sweep.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define DRIVER_GPUS "proc/driver/nvidia/gpus"

static const char *chosen_library(void)
{
    const char *library = getenv(NVML_VARIABLE);

    return library && *library ? library : NULL;
}

/* Where a sandbox or WSL shows no bus, the driver's files still give the GPUs away. */
bool sweep_is_due(const struct root *root, const struct gpus *listed)
{
    static const char *const signs[] = {"proc/driver/nvidia", "dev/nvidiactl", "dev/dxg"};

    if (chosen_library())
        return true;
    for (size_t i = 0; root->live && i < COUNT_OF(signs); i++) {
        if (listed->count > 0 || faccessat(root->descriptor, signs[i], F_OK, 0) == 0)
            return true;
    }
    return false;
}

static struct sweep_seat *add_seat(struct sweep *sweep)
{
    struct sweep_seat *seat = &sweep->seats[sweep->count];

    seat->reader.nvml = &sweep->nvml;
    seat->reader.driver = sweep->version;
    gpu_reading_clear(&seat->reader.reading);
    sweep->count++;
    return seat;
}

struct sweep *sweep_create(const struct gpus *listed)
{
    struct sweep *sweep =
        mmap(NULL, sizeof *sweep, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (sweep == MAP_FAILED)
        abort();
    for (size_t i = 0; i < listed->count && i < SWEEP_MOST_GPUS; i++) {
        struct sweep_seat *seat = add_seat(sweep);
        seat->left_out = listed->items[i].state == GPU_GIVEN_UP;
        snprintf(seat->reader.reading.pci, NVML_TEXT_SIZE, "%s",
                 listed->items[i].device.identity.pci);
    }
    return sweep;
}

void sweep_destroy(struct sweep *sweep)
{
    if (sweep)
        munmap(sweep, sizeof *sweep);
}

static bool is_seated(const struct sweep *sweep, unsigned index)
{
    nvml_device device = NULL;
    nvml_pci pci = {0};
    char address[NVML_TEXT_SIZE];

    if (sweep->nvml.by_index(index, &device) != NVML_OK || sweep->nvml.pci(device, &pci) != NVML_OK)
        return false;
    nvml_format_address(&pci, address);
    for (size_t i = 0; i < sweep->count; i++) {
        if (text_equal(sweep->seats[i].reader.reading.pci, address))
            return true;
    }
    return false;
}

/* The bus may be out of sight, or a GPU that the driver still counts may have left it. */
static void seat_the_rest(struct sweep *sweep, unsigned known)
{
    size_t on_bus = 0;

    for (size_t i = 0; i < sweep->count; i++)
        on_bus += !sweep->seats[i].left_out;

    size_t missing = known > on_bus ? known - on_bus : 0;
    for (unsigned index = 0; index < known && missing && sweep->count < SWEEP_MOST_GPUS; index++) {
        if (on_bus > 0 && is_seated(sweep, index))
            continue;

        struct sweep_seat *seat = add_seat(sweep);
        seat->reader.by_index = true;
        seat->reader.index = index;
        missing--;
    }
}

static int fail_to_open(struct sweep *sweep, nvml_status status)
{
    error_set(&sweep->error, "%s: %s", sweep->call, sweep->nvml.error_text(status));
    sweep->status = status;
    return -1;
}

int sweep_open(struct sweep *sweep)
{
    unsigned known = 0;

    sweep->call = "loading NVML";
    if (nvml_load(&sweep->nvml, chosen_library(), &sweep->error) < 0) {
        sweep->status = NVML_NO_LIBRARY;
        return -1;
    }

    sweep->call = "nvmlInit_v2";
    nvml_status status = sweep->nvml.init();
    if (status != NVML_OK)
        return fail_to_open(sweep, status);

    sweep->call = "nvmlSystemGetDriverVersion";
    status = sweep->nvml.driver_version(sweep->version, sizeof sweep->version - 1);
    if (status != NVML_OK)
        return fail_to_open(sweep, status);

    sweep->call = "nvmlDeviceGetCount_v2";
    status = sweep->nvml.count(&known);
    if (status != NVML_OK)
        return fail_to_open(sweep, status);

    sweep->call = "nvmlDeviceGetHandleByIndex_v2";
    seat_the_rest(sweep, known);
    sweep->open = true;
    return 0;
}

static void *read_seat(void *context)
{
    struct sweep_seat *seat = context;

    reader_read(&seat->reader, seat->topics);
    seat->busy = false;
    return NULL;
}

static void start(struct sweep_seat *seat, unsigned topics)
{
    seat->late = seat->busy;
    if (seat->left_out || seat->late)
        return;
    if (seat->joinable)
        pthread_join(seat->thread, NULL);
    seat->topics = topics;
    seat->asked = true;
    seat->busy = true;
    seat->joinable = pthread_create(&seat->thread, NULL, read_seat, seat) == 0;
    if (!seat->joinable)
        read_seat(seat);
}

/* glibc 2.28 waits only by the wall clock, which may leap past the deadline. */
static bool join_before(pthread_t thread, double deadline)
{
    do {
        struct timespec until = clock_timespec(clock_wall() + (deadline - clock_now()));
        if (pthread_timedjoin_np(thread, NULL, &until) == 0)
            return true;
    } while (clock_now() < deadline);
    return false;
}

/* Only among GPUs whose links are up, and not beside one that hangs, which might hang them too. */
static void read_peers(struct sweep *sweep)
{
    struct sweep_seat *linked[SWEEP_MOST_GPUS];
    nvml_device devices[SWEEP_MOST_GPUS];
    size_t count = 0;

    for (struct sweep_seat *seat = sweep->seats; seat < sweep->seats + sweep->count; seat++) {
        const struct gpu_reading *reading = &seat->reader.reading;
        if (seat->busy)
            return;
        if (reading->figures[GPU_LINKS_UP] > 0 && reading->figures[GPU_MIG] != 1 &&
            reading->fatal.status == NVML_OK) {
            linked[count] = seat;
            devices[count++] = seat->reader.device;
        }
    }
    for (size_t i = 0; i < count; i++) {
        linked[i]->busy = true;
        reader_read_peers(&linked[i]->reader, devices, count);
        linked[i]->busy = false;
    }
}

void sweep_read(struct sweep *sweep, unsigned topics, double seconds)
{
    double deadline = clock_now() + seconds;

    for (size_t i = 0; i < sweep->count; i++)
        start(&sweep->seats[i], topics);
    for (size_t i = 0; i < sweep->count; i++) {
        struct sweep_seat *seat = &sweep->seats[i];
        if (seat->joinable && !seat->late)
            seat->joinable = !join_before(seat->thread, deadline);
    }
    if (topics & GPU_TOPIC_BIT(TOPIC_PEERS))
        read_peers(sweep);
}

/* A device cgroup refuses this as it refuses opening. */
static bool is_out_of_reach(const struct root *root, const char *device)
{
    return faccessat(root->descriptor, device, R_OK | W_OK, 0) < 0 && errno != EROFS;
}

static void copy_field(const struct root *root, const char *text, const char *key, char *field)
{
    const char *value = root_field(root, text, key);

    /* Without the GPU's help the driver says "Unknown", and "GPU-????????-...". */
    if (!*field && value && !text_equal(value, "Unknown") && !text_starts_with(value, "GPU-?"))
        snprintf(field, NVML_TEXT_SIZE, "%s", value);
}

/* A container is given only its own GPUs' entries in /proc, or only their files in /dev. */
static void explain(struct sweep_seat *seat, const struct root *root)
{
    struct gpu_reading *reading = &seat->reader.reading;
    const char *text = root_text(root, DRIVER_GPUS "/%s/information", reading->pci);
    double minor = root_field_number(root, text, "Device Minor");

    copy_field(root, text, "Model", reading->model);
    copy_field(root, text, "GPU UUID", reading->uuid);
    seat->excluded = text_equal(root_field(root, text, "GPU Excluded"), "Yes");
    if (minor >= 0)
        seat->hidden = is_out_of_reach(root, "dev/nvidiactl") ||
                       is_out_of_reach(root, pool_printf(root->pool, "dev/nvidia%.0f", minor));
    else
        seat->hidden = !text && faccessat(root->descriptor, DRIVER_GPUS, F_OK, 0) == 0;
}

void sweep_explain(struct sweep *sweep, const struct root *root)
{
    for (struct sweep_seat *seat = sweep->seats; seat < sweep->seats + sweep->count; seat++) {
        const struct gpu_reading *reading = &seat->reader.reading;
        if (seat->left_out || seat->busy || seat->reader.by_index || seat->explained)
            continue;
        if (!reading->topics)
            explain(seat, root);
        seat->explained = true;
    }
}
