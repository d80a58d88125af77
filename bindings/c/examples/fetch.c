// Fetches URLs with libcurl, and prints what became of each. docs/embedding.md says how to build it.
#include <string.h>
#include "mannerly_curl.h"

int main(int count, char **words) {
    uint32_t flags = count > 1 && !strcmp(words[1], "--allow-private") ? MANNERLY_DANGER_ALLOW_PRIVATE : 0;
    int first_pin = flags ? 2 : 1, policy = first_pin;
    while (policy < count && !strcmp(words[policy], "--resolve")) policy += 2;
    if (count < policy + 3) {
        fputs("usage: fetch [--allow-private] [--resolve HOST:IP]... policy.bin STATE_FOLDER URL...\n", stderr);
        return 2;
    }

    mannerly_client *client;
    mannerly_code code = mannerly_client_open(words[policy], words[policy + 1], flags, &client);
    for (int at = first_pin; at < policy && !code; at += 2) code = mannerly_client_resolve(client, words[at + 1]);
    for (int at = policy + 2; at < count && !code; at++) {
        mannerly_fetched page;
        code = mannerly_client_get(client, words[at], mannerly_curl_send, NULL, &page);
        if (!code) printf("%s, %zu bytes\t%s\n", page.detail, page.body_length, words[at]);
    }
    mannerly_code closed = mannerly_client_close(client, !code);
    if (code || closed) fprintf(stderr, "fetch: %s\n", mannerly_client_error(code ? code : closed));
    return code || closed;
}
