// mannerly_fetch with a program's own memory, clocks, storage and resolver.
//
//     ./own_io [--allow-private] [--resolve HOST:IP]... policy.bin STATE_FOLDER URL...
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "mannerly_curl.h"

static int state_folder;
static const char *pinned[64];

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "fetch: cannot %s\n", what);
    exit(1);
}

static uint64_t clock_ms(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

static mannerly_now now(void *context) {
    (void)context;
    return (mannerly_now){clock_ms(CLOCK_MONOTONIC), clock_ms(CLOCK_REALTIME)};
}

static void sleep_ms(void *context, uint64_t ms) {
    (void)context;
    nanosleep(&(struct timespec){(time_t)(ms / 1000), (long)(ms % 1000) * 1000000}, NULL);
}

// State: one file for each site and each URL, named by the key's FNV-1a hash.

static const char *file_name(const char *key) {
    static char name[17];
    unsigned long long hash = 0xcbf29ce484222325;
    while (*key) hash = (hash ^ (unsigned char)*key++) * 0x100000001b3;
    snprintf(name, sizeof name, "%016llx", hash);
    return name;
}

static ptrdiff_t load(void *context, const char *key, uint8_t *buffer, size_t size) {
    (void)context;
    int file = openat(state_folder, file_name(key), O_RDONLY);
    if (file < 0 && errno == ENOENT) return MANNERLY_NOT_STORED;
    ssize_t length = read(file, buffer, size);
    return close(file) == 0 && length >= 0 ? length : -2;
}

static bool store(void *context, const char *key, const uint8_t *bytes, size_t length) {
    (void)context;
    int file = openat(state_folder, "new", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    bool written = write(file, bytes, length) == (ssize_t)length && fsync(file) == 0;
    return close(file) == 0 && written && renameat(state_folder, "new", state_folder, file_name(key)) == 0 &&
           fsync(state_folder) == 0;
}

static void append(char *list, size_t size, const char *word) {
    if (strlen(list) + strlen(word) + 2 <= size) strcat(strcat(list, word), " ");
}

static void resolve(void *context, const char *host, char *addresses, size_t size) {
    (void)context;
    size_t length = strlen(host);
    for (const char **pin = pinned; *pin; pin++)
        if (!strncmp(*pin, host, length) && (*pin)[length] == ':') append(addresses, size, *pin + length + 1);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    if (*addresses || getaddrinfo(host, NULL, &hints, &found)) return;
    char text[64];
    for (struct addrinfo *one = found; one; one = one->ai_next)
        if (!getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST))
            append(addresses, size, text);
    freeaddrinfo(found);
}

int main(int count, char **arguments) {
    uint32_t flags = MANNERLY_KEEPS_VALIDATORS;
    for (int pins = 0; count > 2 && !strncmp(arguments[1], "--", 2); count--, arguments++) {
        if (!strcmp(arguments[1], "--allow-private")) {
            flags |= MANNERLY_DANGER_ALLOW_PRIVATE;
            continue;
        }
        require(!strcmp(arguments[1], "--resolve") && pins < 63, "use that option");
        pinned[pins++] = arguments[2];
        count--, arguments++;
    }
    require(count > 3, "run without POLICY STATE_FOLDER URL...");

    static uint8_t policy[1 << 20];
    FILE *file = fopen(arguments[1], "rb");
    require(file, "open the policy");
    size_t length = fread(policy, 1, sizeof policy, file);
    fclose(file);
    mkdir(arguments[2], 0777);
    state_folder = open(arguments[2], O_RDONLY | O_DIRECTORY);
    int lock = openat(state_folder, "lock", O_WRONLY | O_CREAT, 0666);
    require(fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0, "have the state folder to itself");

    size_t size = mannerly_size(length, 1);
    void *memory = malloc(size);
    mannerly_gate *gate;
    mannerly_code code = mannerly_open(memory, size, now(NULL), policy, length, 1, flags, &gate);
    require(code == MANNERLY_OK, "use the policy: give the file that `mannerly policy export` writes");
    require(!curl_global_init(CURL_GLOBAL_DEFAULT), "start libcurl");

    mannerly_io io = {.now = now, .sleep = sleep_ms, .load = load, .store = store, .resolve = resolve,
                      .send = mannerly_curl_send};
    const char *words[] = {[MANNERLY_USABLE] = "usable", [MANNERLY_UNCHANGED] = "unchanged", [MANNERLY_GONE] = "gone"};
    for (int at = 3; at < count; at++) {
        mannerly_fetched fetched;
        code = mannerly_fetch(gate, &io, &(mannerly_request){.url = arguments[at], .has_validators = 1}, &fetched);
        require(code == MANNERLY_OK, code == MANNERLY_ERROR_STORAGE ? "keep the state" : "fetch");
        printf("%s\t%s\n", *fetched.reason ? fetched.reason : words[fetched.outcome], arguments[at]);
    }
    require(mannerly_end_runs(gate, &io) == MANNERLY_OK, "keep the state");
    curl_global_cleanup();
    free(memory);
    return 0;
}
