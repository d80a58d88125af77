// The transport for libcurl 7.80 or later: give mannerly_curl_send to mannerly_client_get, or to a mannerly_io.
#pragma once
#include <curl/curl.h>
#include <stdio.h>
#include "mannerly.h"

static inline int mannerly_curl_connected(void *exchange, char *peer, char *own, int peer_port, int own_port) {
    (void)peer, (void)own, (void)peer_port, (void)own_port;
    return mannerly_on_connected((mannerly_exchange *)exchange) == MANNERLY_OK ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}
static inline size_t mannerly_curl_header(char *line, size_t one, size_t length, void *exchange) {
    return mannerly_on_header((mannerly_exchange *)exchange, line, one * length) == MANNERLY_OK ? length : 0;
}
static inline size_t mannerly_curl_body(char *piece, size_t one, size_t length, void *exchange) {
    return mannerly_on_body((mannerly_exchange *)exchange, piece, one * length) == MANNERLY_OK ? length : 0;
}
static inline int mannerly_curl_wire(void *exchange, curl_off_t size, curl_off_t received, curl_off_t a, curl_off_t b) {
    (void)size, (void)a, (void)b;
    return received && mannerly_on_wire((mannerly_exchange *)exchange, (uint64_t)received) != MANNERLY_OK;
}

// `ca_file` is null, or the name of a PEM file of authorities to trust.
static inline uint32_t mannerly_curl_send(void *ca_file, const mannerly_outgoing *request, mannerly_exchange *exchange) {
    CURL *curl = curl_easy_init();  // A new handle, because libcurl retries by itself on a reused connection.
    struct curl_slist *route = curl_slist_append(NULL, request->connect_to), *headers = NULL;
    for (const char *const *line = request->headers; *line; line++) headers = curl_slist_append(headers, *line);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, route);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    if (ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, (char *)ca_file);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)request->send_within_ms);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)request->time_left_ms);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, mannerly_curl_connected);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, mannerly_curl_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, mannerly_curl_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, mannerly_curl_wire);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = curl && route && headers ? curl_easy_perform(curl) : CURLE_FAILED_INIT;
    curl_easy_cleanup(curl);
    curl_slist_free_all(route);
    curl_slist_free_all(headers);
    if (code == CURLE_BAD_CONTENT_ENCODING) return MANNERLY_END_UNDECODABLE;
    return code == CURLE_OK ? MANNERLY_END_COMPLETE : mannerly_on_error(exchange);
}
