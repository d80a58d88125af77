// Calls the library wrongly in every way that it promises to survive. Time is made up, and nothing is sent.
// Takes an exported policy with the site shop.example.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mannerly.h"

// Programs that were compiled against an earlier header allocate these sizes.
static_assert(sizeof(void *) != 8 || (sizeof(mannerly_now) == 16 && sizeof(mannerly_request) == 136 &&
                                      sizeof(mannerly_decision) == 680 && sizeof(mannerly_report) == 80 &&
                                      sizeof(mannerly_record) == 304),
              "a struct has changed its size");

static mannerly_gate *gate;
static mannerly_now now = {1000, 1800000000000};
static uint8_t saved[MANNERLY_RECORD_BYTES];
static size_t saved_length;

static void save(void) {
    mannerly_record record;
    while (mannerly_poll_save(gate, now, saved, sizeof saved, &record) == MANNERLY_OK) {
        saved_length = record.length;
        assert(mannerly_saved(gate, record.ticket) == MANNERLY_OK);
        assert(mannerly_saved(gate, record.ticket) == MANNERLY_ERROR_SPENT);
    }
}

// Asks until the answer is a permit or a denial.
static mannerly_decision settle(const char *url, uint64_t hop) {
    mannerly_request request = {.url = url, .address = "127.0.0.1", .hop = hop};
    for (mannerly_decision decision;;) {
        assert(mannerly_ask(gate, now, &request, &decision) == MANNERLY_OK);
        if (decision.action == MANNERLY_ADMIT) {
            assert(mannerly_admit(gate, now, decision.site, saved_length ? saved : NULL, saved_length) == MANNERLY_OK);
        } else if (decision.action == MANNERLY_SAVE) {
            save();
        } else if (decision.action == MANNERLY_WAIT) {
            now = (mannerly_now){decision.until_ms, now.unix_ms + decision.until_ms - now.monotonic_ms};
        } else {
            return decision;
        }
    }
}

static mannerly_report answer(uint64_t permit, uint16_t status, const char *body) {
    mannerly_report report;
    assert(mannerly_head(gate, now, permit, status, "", 0) == MANNERLY_OK);
    assert(mannerly_body(gate, permit, body, strlen(body)) == MANNERLY_OK);
    assert(mannerly_finish(gate, now, permit, MANNERLY_END_COMPLETE, &report) == MANNERLY_OK);
    return report;
}

static void null_pointers_and_bad_values(void) {
    mannerly_request request = {0};
    mannerly_decision decision;
    mannerly_record record;
    mannerly_fetched fetched;
    assert(!mannerly_user_agent(NULL));
    assert(mannerly_fetch(gate, NULL, &request, &fetched) == MANNERLY_ERROR_NULL);
    assert(mannerly_fetch(gate, &(mannerly_io){0}, &request, &fetched) == MANNERLY_ERROR_NULL);
    assert(mannerly_end_runs(gate, &(mannerly_io){0}) == MANNERLY_ERROR_NULL);
    assert(mannerly_on_header(NULL, "", 0) == MANNERLY_ERROR_NULL);
    assert(mannerly_ask(gate, now, &request, &decision) == MANNERLY_ERROR_NULL);
    request.url = "http://shop.example/";
    assert(mannerly_ask(NULL, now, &request, &decision) == MANNERLY_ERROR_NULL);
    assert(mannerly_ask(gate, now, NULL, &decision) == MANNERLY_ERROR_NULL);
    assert(mannerly_ask(gate, now, &request, NULL) == MANNERLY_ERROR_NULL);
    assert(mannerly_admit(gate, now, NULL, NULL, 0) == MANNERLY_ERROR_NULL);
    assert(mannerly_admit(gate, now, "shop.example", NULL, 5) == MANNERLY_ERROR_NULL);
    assert(mannerly_admit(gate, now, "\xff", NULL, 0) == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_begin_run(gate, now, "shop.example", NULL) == MANNERLY_ERROR_NULL);
    assert(mannerly_command(gate, now, "shop.example", 99) == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_release(gate, now, "other.example", 1) == MANNERLY_ERROR_UNKNOWN_SITE);
    assert(mannerly_poll_save(gate, now, NULL, sizeof saved, &record) == MANNERLY_ERROR_NULL);
    assert(mannerly_poll_save(gate, now, saved, sizeof saved - 1, &record) == MANNERLY_ERROR_SHORT);
    assert(mannerly_saved(gate, 0) == MANNERLY_ERROR_SPENT);
    request.kind = 99;
    assert(mannerly_ask(gate, now, &request, &decision) == MANNERLY_ERROR_ARGUMENT);
    request = (mannerly_request){.url = request.url, .address = "nowhere"};
    assert(mannerly_ask(gate, now, &request, &decision) == MANNERLY_ERROR_ARGUMENT);
    request = (mannerly_request){.url = request.url, .reserved = {[7] = 1}};
    assert(mannerly_ask(gate, now, &request, &decision) == MANNERLY_ERROR_ARGUMENT);
    assert(!strcmp(settle("shop.example", 0).reason, "bad_url"));
    assert(!strcmp(settle("http://other.example/", 0).reason, "not_admitted"));
}

static void permits_and_hops_work_once(void) {
    mannerly_decision decision = settle("http://shop.example/a", 0), other;
    mannerly_request request = {.url = "http://shop.example/b"};
    mannerly_report report;
    uint64_t permit = decision.permit;
    assert(decision.action == MANNERLY_ROBOTS && !strcmp(decision.path, "/robots.txt"));
    assert(mannerly_ask(gate, now, &request, &other) == MANNERLY_ERROR_FULL);
    assert(mannerly_body(gate, permit, "x", 1) == MANNERLY_ERROR_ORDER);
    assert(mannerly_head(gate, now, permit, 200, NULL, 1) == MANNERLY_ERROR_NULL);
    assert(mannerly_finish(gate, now, permit, 99, &report) == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_finish(gate, now, permit, MANNERLY_END_COMPLETE, NULL) == MANNERLY_ERROR_NULL);
    assert(answer(permit, 200, "User-agent: *\nAllow: /a\nDisallow: /no").outcome == MANNERLY_USABLE);
    assert(!strcmp(settle("http://shop.example/no", 0).reason, "robots"));

    // The next request takes the same room, and the old permit must not reach it.
    decision = settle("http://shop.example/a", 0);
    assert(decision.action == MANNERLY_GO && !strcmp(decision.detail, "Allow: /a"));
    assert(mannerly_head(gate, now, permit, 200, "", 0) == MANNERLY_ERROR_SPENT);
    assert(mannerly_wire(gate, now, permit, 1) == MANNERLY_ERROR_SPENT);
    assert(mannerly_body(gate, permit, "x", 1) == MANNERLY_ERROR_SPENT);
    assert(mannerly_finish(gate, now, permit, MANNERLY_END_COMPLETE, &report) == MANNERLY_ERROR_SPENT);

    request.hop = answer(decision.permit, 301, "").hop;
    permit = settle(request.url, request.hop).permit;
    assert(mannerly_head(gate, now, permit, 200, "", 0) == MANNERLY_OK);
    assert(mannerly_head(gate, now, permit, 200, "", 0) == MANNERLY_ERROR_ORDER);
    assert(mannerly_wire(gate, now, permit, 1 << 30) == MANNERLY_STOP);
    assert(mannerly_finish(gate, now, permit, MANNERLY_END_COMPLETE, &report) == MANNERLY_OK);
    assert(report.outcome == MANNERLY_FAILED && !strcmp(report.reason, "too_large"));
    assert(mannerly_ask(gate, now, &request, &other) == MANNERLY_ERROR_SPENT);
    assert(mannerly_abandon(gate, now, request.hop) == MANNERLY_ERROR_SPENT);
}

static void a_client_survives_misuse(const char *policy) {
    mannerly_client *client, *second;
    mannerly_fetched page;
    assert(mannerly_client_open("missing.bin", "state", 0, &client) == MANNERLY_ERROR_POLICY && !client);
    assert(mannerly_client_close(client, true) == MANNERLY_ERROR_NULL);
    assert(mannerly_client_open(policy, "state", 0, &client) == MANNERLY_OK);
    assert(mannerly_client_open(policy, "state", 0, &second) == MANNERLY_ERROR_STORAGE);
    assert(mannerly_client_resolve(client, "shop.example") == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_client_get(client, "http://shop.example/cart", NULL, NULL, &page) == MANNERLY_ERROR_NULL);
    assert(page.outcome == MANNERLY_FAILED && !*page.body);
    assert(!strcmp(page.detail, mannerly_client_error(MANNERLY_ERROR_NULL)));
    assert(mannerly_client_close(client, false) == MANNERLY_OK);
}

int main(int count, char **arguments) {
    static uint8_t policy[4096];
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    assert(file);
    size_t length = fread(policy, 1, sizeof policy, file), size = mannerly_size(length, 1);
    fclose(file);
    char *block = malloc(size + 1), *memory = block + 1;  // not aligned
    uint32_t flags = MANNERLY_DANGER_ALLOW_PRIVATE;

    assert(mannerly_open(NULL, size, now, policy, length, 1, flags, &gate) == MANNERLY_ERROR_NULL);
    assert(mannerly_open(memory, size, now, NULL, length, 1, flags, &gate) == MANNERLY_ERROR_NULL);
    assert(mannerly_open(memory, size, now, policy, length, 1, flags, NULL) == MANNERLY_ERROR_NULL);
    assert(mannerly_open(memory, size - 1, now, policy, length, 1, flags, &gate) == MANNERLY_ERROR_SHORT);
    assert(mannerly_open(memory, size, now, policy, length, SIZE_MAX, flags, &gate) == MANNERLY_ERROR_SHORT);
    assert(mannerly_open(memory, size, now, policy, length, 0, flags, &gate) == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_open(memory, size, now, policy, length, 1, 1 << 20, &gate) == MANNERLY_ERROR_ARGUMENT);
    assert(mannerly_open(memory, size, now, policy, length - 1, 1, flags, &gate) == MANNERLY_ERROR_POLICY);
    assert(mannerly_open(memory, size, now, policy, length, 1, flags, &gate) == MANNERLY_OK);
    null_pointers_and_bad_values();
    permits_and_hops_work_once();

    // An opt-out outlives the gate, and a damaged record holds the site until it is released.
    assert(mannerly_command(gate, now, "shop.example", MANNERLY_COMMAND_OPT_OUT) == MANNERLY_OK);
    save();
    assert(mannerly_open(memory, size, now, policy, length, 1, flags, &gate) == MANNERLY_OK);
    assert(!strcmp(settle("http://shop.example/c", 0).reason, "opted_out"));
    saved[3] ^= 1;
    assert(mannerly_open(memory, size, now, policy, length, 1, flags, &gate) == MANNERLY_OK);
    mannerly_decision held = settle("http://shop.example/c", 0);
    assert(!strcmp(held.reason, "held"));
    assert(mannerly_release(gate, now, held.site, held.hold) == MANNERLY_OK);
    assert(settle("http://shop.example/c", 0).action == MANNERLY_ROBOTS);
    free(block);
    a_client_survives_misuse(arguments[1]);
    return 0;
}
