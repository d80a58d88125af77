// A libcurl fetcher that asks the gate before every request.
//
//     mannerly policy export > policy.bin
//     cc -Iinclude examples/fetch.c ../../target/release/libmannerly_c.a -lcurl -o fetch
//     ./fetch [--allow-private] policy.bin STATE_FOLDER URL...
//
// It prints what became of each URL. The URLs must belong to the policy's sites.
#define _POSIX_C_SOURCE 200809L
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "mannerly.h"

#define PATIENCE_MS (5 * 60 * 1000)

static mannerly_gate *gate;
static int state_folder;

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

static mannerly_now now(void) { return (mannerly_now){clock_ms(CLOCK_MONOTONIC), clock_ms(CLOCK_REALTIME)}; }

// State: one file for each site's record and each URL's history, named by the key's FNV-1a hash.

static const char *file_name(const char *key) {
    static char name[17];
    unsigned long long hash = 0xcbf29ce484222325;
    while (*key) hash = (hash ^ (unsigned char)*key++) * 0x100000001b3;
    snprintf(name, sizeof name, "%016llx", hash);
    return name;
}

// The length read, or -1 if nothing was ever stored.
static ssize_t load(const char *key, void *buffer, size_t size) {
    int file = openat(state_folder, file_name(key), O_RDONLY);
    if (file < 0 && errno == ENOENT) return -1;
    ssize_t length = read(file, buffer, size);
    require(length >= 0 && close(file) == 0, "read the state");
    return length;
}

static void store(const char *key, const void *bytes, size_t length) {
    int file = openat(state_folder, "new", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    require(write(file, bytes, length) == (ssize_t)length && fsync(file) == 0 && close(file) == 0 &&
                renameat(state_folder, "new", state_folder, file_name(key)) == 0 && fsync(state_folder) == 0,
            "write the state");
}

static void save(void) {
    uint8_t bytes[MANNERLY_RECORD_BYTES];
    mannerly_record record;
    while (mannerly_poll_save(gate, now(), bytes, sizeof bytes, &record) == MANNERLY_OK) {
        store(record.site, bytes, record.length);
        mannerly_saved(gate, record.ticket);
    }
}

static void admit(const char *site) {
    uint8_t bytes[MANNERLY_RECORD_BYTES];
    ssize_t length = load(site, bytes, sizeof bytes);
    mannerly_code code = length < 0 ? mannerly_admit(gate, now(), site, NULL, 0)
                                    : mannerly_admit(gate, now(), site, bytes, (size_t)length);
    require(code == MANNERLY_OK, "admit a site");
}

// One request, on one connection.

typedef struct {
    CURL *curl;
    const mannerly_decision *decision;
    char head[64 * 1024];
    size_t head_length;
    bool has_head, stopped;
} Exchange;

static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port) {
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    Exchange *exchange = context;
    return now().monotonic_ms <= exchange->decision->send_by_ms ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static size_t on_header(char *line, size_t one, size_t length, void *context) {
    (void)one;
    Exchange *exchange = context;
    if (exchange->has_head) return length;  // a trailer
    if (length > sizeof exchange->head - exchange->head_length) return 0;
    memcpy(exchange->head + exchange->head_length, line, length);
    exchange->head_length += length;
    if (line[0] != '\r' && line[0] != '\n') return length;

    long status;
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    exchange->has_head = status >= 200;
    exchange->stopped = exchange->has_head && mannerly_head(gate, now(), exchange->decision->permit, (uint16_t)status,
                                                            exchange->head, exchange->head_length) != MANNERLY_OK;
    exchange->head_length = 0;
    return exchange->stopped ? 0 : length;
}

// Your parser would read the pieces here. No compression is asked for, so wire and body are the same.
static size_t on_body(char *piece, size_t one, size_t length, void *context) {
    (void)one;
    Exchange *exchange = context;
    uint64_t permit = exchange->decision->permit;
    exchange->stopped = mannerly_wire(gate, now(), permit, length) != MANNERLY_OK ||
                        mannerly_body(gate, permit, piece, length) != MANNERLY_OK;
    return exchange->stopped ? 0 : length;
}

// A new handle each time, because libcurl retries by itself on a connection that it has reused.
static mannerly_report send_request(const char *url, const char *address, const mannerly_decision *decision,
                                    char **location) {
    char route[80];
    snprintf(route, sizeof route, strchr(address, ':') ? "::[%s]:" : "::%s:", address);
    struct curl_slist *routes = curl_slist_append(NULL, route);
    Exchange exchange = {.curl = curl_easy_init(), .decision = decision};
    CURL *curl = exchange.curl;
    require(routes && curl, "start libcurl");
    int64_t time_left = (int64_t)(decision->deadline_ms - now().monotonic_ms);

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, decision->path);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, routes);  // the address that was charged
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, mannerly_user_agent(gate));
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, time_left > 0 ? (long)time_left : 1L);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, &exchange);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
    bool complete = curl_easy_perform(curl) == CURLE_OK || exchange.stopped;

    struct curl_header *header;
    bool moved = curl_easy_header(curl, "Location", 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    *location = moved ? strdup(header->value) : NULL;
    curl_easy_cleanup(curl);
    curl_slist_free_all(routes);

    mannerly_report report;
    uint32_t ending = complete ? MANNERLY_END_COMPLETE : MANNERLY_END_BROKEN;
    require(mannerly_finish(gate, now(), decision->permit, ending, &report) == MANNERLY_OK, "finish a request");
    save();
    return report;
}

// One URL, with the robots.txt and the redirects that it leads to.

// A part of the URL that `relative` names from `base`, as libcurl would send it; null if it is no URL.
static char *url_part(const char *base, const char *path, const char *relative, CURLUPart wanted) {
    CURLU *url = curl_url();
    char *part = NULL;
    if (!curl_url_set(url, CURLUPART_URL, base, 0) && !(path && curl_url_set(url, CURLUPART_URL, path, 0)) &&
        !(relative && curl_url_set(url, CURLUPART_URL, relative, 0)))
        curl_url_get(url, wanted, &part, 0);
    curl_url_cleanup(url);
    return part;
}

static bool resolve(const char *url, char *address, socklen_t size) {
    char *host = url_part(url, NULL, NULL, CURLUPART_HOST);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found = NULL;
    if (host) host[strcspn(host, "]")] = 0;
    bool resolved = host && !getaddrinfo(host + (*host == '['), NULL, &hints, &found) &&
                    !getnameinfo(found->ai_addr, found->ai_addrlen, address, size, NULL, 0, NI_NUMERICHOST);
    if (found) freeaddrinfo(found);
    curl_free(host);
    return resolved;
}

// `owner` holds the first URL's site once that is known, and `result` receives a word for the ending.
static void fetch(const char *url, uint64_t hop, char owner[MANNERLY_SITE_BYTES], char result[32]) {
    char address[64];
    mannerly_request request = {.url = url, .hop = hop};
    mannerly_decision decision;
    load(url, request.history, sizeof request.history);
    for (*result = 0; !*result;) {
        request.owner = *owner ? owner : NULL;
        require(mannerly_ask(gate, now(), &request, &decision) == MANNERLY_OK, "ask the gate");
        int64_t wait = (int64_t)(decision.until_ms - now().monotonic_ms);
        switch (decision.action) {
        case MANNERLY_ADMIT: admit(decision.site); continue;
        case MANNERLY_SAVE: save(); continue;
        case MANNERLY_DENY: strcpy(result, decision.reason); continue;
        case MANNERLY_RESOLVE:
            request.address = address;
            if (!resolve(url, address, sizeof address)) strcpy(result, "unresolved");
            continue;
        case MANNERLY_WAIT:
            if (wait > PATIENCE_MS) strcpy(result, decision.reason);
            else if (wait > 0) nanosleep(&(struct timespec){wait / 1000, wait % 1000 * 1000000}, NULL);
            continue;
        case MANNERLY_GO: store(url, decision.history, sizeof decision.history); break;
        case MANNERLY_ROBOTS: break;
        }

        char *location;
        if (!*owner) strcpy(owner, decision.site);
        mannerly_report report = send_request(url, address, &decision, &location);
        if (report.outcome == MANNERLY_REDIRECT) {
            char *next = location ? url_part(url, decision.path, location, CURLUPART_URL) : NULL;
            if (next) fetch(next, report.hop, owner, result);
            else strcpy(result, "bad_url");
            mannerly_abandon(gate, now(), report.hop);  // harmless if it was followed
            curl_free(next);
        } else {
            bool usable = report.outcome == MANNERLY_USABLE;
            strcpy(result, usable ? "usable" : report.outcome == MANNERLY_GONE ? "gone" : report.reason);
        }
        free(location);
        // That was robots.txt, ahead of the request: the gate now knows whether to allow it.
        if (decision.path) *result = 0;
    }
}

int main(int count, char **arguments) {
    bool allow_private = count > 1 && !strcmp(arguments[1], "--allow-private");
    count -= allow_private, arguments += allow_private;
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
    uint32_t flags = allow_private ? MANNERLY_DANGER_ALLOW_PRIVATE : 0;
    mannerly_code code = mannerly_open(memory, size, now(), policy, length, 1, flags, &gate);
    require(code != MANNERLY_ERROR_VALIDATORS, "enforce revisit.conditional");
    require(code == MANNERLY_OK, "use the policy: give the file that `mannerly policy export` writes");
    require(!curl_global_init(CURL_GLOBAL_DEFAULT), "start libcurl");

    for (int at = 3; at < count; at++) {
        char owner[MANNERLY_SITE_BYTES] = "", result[32] = "bad_url";
        char *url = url_part(arguments[at], NULL, NULL, CURLUPART_URL);
        if (url) fetch(url, 0, owner, result);
        printf("%s\t%s\n", result, arguments[at]);
        curl_free(url);
    }
    mannerly_rest(gate, now());
    save();
    curl_global_cleanup();
    free(memory);
    return 0;
}
