// mannerly: asks before each request whether and when it may be sent.
//
// The short way is mannerly_client_open, mannerly_client_get for each URL, and mannerly_client_close.
//
// To bring your own memory, clocks and storage, fill in a mannerly_io, call mannerly_fetch for each URL,
// and then mannerly_end_runs.
//
// To have many requests under way at once, decide each by itself: call mannerly_ask and
// do what the decision says, until the request is done or denied.
// After MANNERLY_GO or MANNERLY_ROBOTS: send the request, call mannerly_head, then mannerly_wire and
// mannerly_body for each piece, then mannerly_finish, and save what mannerly_poll_save gives.
//
// You must: send GET or HEAD with mannerly_user_agent and no cookies, logins or proxy; dial the address
// that you asked with; turn off automatic redirects and retries; and keep the permit's deadlines.
//
// Only the mannerly_client_ functions allocate, read a clock or do I/O. Calls on one gate must not overlap.
// A null pointer is an error unless it is said to be allowed; any other must be valid for its type and
// length, and not point into the gate's memory. Strings end with a zero. No pointer is kept after a
// call, but for the memory given to mannerly_open.
//
// Later releases keep every function, number and struct layout. They may add functions, flags, kinds,
// commands, errors and reasons, and put fields where a struct has reserved room.

#ifndef MANNERLY_H
#define MANNERLY_H

// Generated in bindings/c by `cbindgen -o include/mannerly.h`. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For mannerly_open: permit loopback, private and link-local addresses.
#define MANNERLY_DANGER_ALLOW_PRIVATE 1

// For mannerly_open: keep state in memory only, so that stops and budgets end with the process.
#define MANNERLY_DANGER_WITHOUT_SAVING 2

// For mannerly_open: you keep each URL's ETag and Last-Modified, as some policies require.
// mannerly_fetch does so for you.
#define MANNERLY_KEEPS_VALIDATORS 4

// A kind of request: an HTML page.
#define MANNERLY_KIND_PAGE 0

// A sitemap or sitemap index.
#define MANNERLY_KIND_SITEMAP 1

// A product feed, or one page of a shop's API.
#define MANNERLY_KIND_FEED 2

// A try at an address where a new shop may have a feed.
#define MANNERLY_KIND_PROBE 3

// Product data that a page loads.
#define MANNERLY_KIND_DATA 4

// A PDF.
#define MANNERLY_KIND_DOCUMENT 5

// A product's image.
#define MANNERLY_KIND_IMAGE 6

// For mannerly_finish: the response was read to its end, or until MANNERLY_STOP.
#define MANNERLY_END_COMPLETE 0

// A timeout, or a broken head or body, after the request may have left.
#define MANNERLY_END_BROKEN 1

// You gave up for reasons of your own, which are not held against the site.
#define MANNERLY_END_CANCELLED 2

// Connecting or the TLS handshake failed, so no byte of the request was written. The site is not blamed.
#define MANNERLY_END_NO_CONNECTION 3

// The body has a Content-Encoding that you cannot decode.
#define MANNERLY_END_UNDECODABLE 4

// What the `load` callback returns for a key under which nothing was ever stored.
#define MANNERLY_NOT_STORED -1

// For mannerly_command: the pass over the site is done.
#define MANNERLY_COMMAND_END_RUN 0

// The site opted out.
#define MANNERLY_COMMAND_OPT_OUT 1

// The site opted in again.
#define MANNERLY_COMMAND_OPT_IN 2

// The size of a URL's history.
#define MANNERLY_HISTORY_BYTES 20

// The most bytes that a saved record takes.
#define MANNERLY_RECORD_BYTES 384

// Room for a site's name and its zero.
#define MANNERLY_SITE_BYTES 256

// What a function returns. Errors are negative, and leave the gate as it was, unless a fetch was under
// way. Later releases may add errors.
typedef enum mannerly_code {
  // Done.
  MANNERLY_OK = 0,
  // Read no more of this response: close the connection and call mannerly_finish.
  MANNERLY_STOP = 1,
  // No record waits to be saved.
  MANNERLY_NOTHING = 2,
  // A pointer is null.
  MANNERLY_ERROR_NULL = -1,
  // The memory or buffer is too small.
  MANNERLY_ERROR_SHORT = -2,
  // A number is out of range, a string is not UTF-8, an address is not an IP address, or reserved
  // room is not zero.
  MANNERLY_ERROR_ARGUMENT = -3,
  // The policy cannot be read, is damaged, or comes from a later release.
  MANNERLY_ERROR_POLICY = -4,
  // The policy's revisit.conditional needs MANNERLY_KEEPS_VALIDATORS.
  MANNERLY_ERROR_VALIDATORS = -5,
  // The permit, hop or ticket is used up or was never given out.
  MANNERLY_ERROR_SPENT = -6,
  // The call is out of order, such as a body before its head.
  MANNERLY_ERROR_ORDER = -7,
  // There is no room for another site, or for another request under way.
  MANNERLY_ERROR_FULL = -8,
  // The site has not been admitted.
  MANNERLY_ERROR_UNKNOWN_SITE = -9,
  // A fault in the library. The gate gives this answer from now on.
  MANNERLY_ERROR_INTERNAL = -10,
  // The `load` or `store` callback failed, or a client's folder cannot be used. Nothing that depended on it was
  // sent.
  MANNERLY_ERROR_STORAGE = -11,
} mannerly_code;

// What the gate made of a response. After MANNERLY_ROBOTS, follow a redirect, and otherwise ask
// about the first request again. The list is closed.
typedef enum mannerly_outcome {
  // Do not use the body.
  MANNERLY_FAILED = 0,
  // The body is complete and may be used.
  MANNERLY_USABLE = 1,
  // 304: your copy is current.
  MANNERLY_UNCHANGED = 2,
  // 404 or 410.
  MANNERLY_GONE = 3,
  // Ask about the Location with `hop`, or call mannerly_abandon.
  MANNERLY_REDIRECT = 4,
  // The site is paused. The same request may be asked about again.
  MANNERLY_LATER = 5,
} mannerly_outcome;

// What to do about a request. The list is closed.
typedef enum mannerly_action {
  // Do not send it.
  MANNERLY_DENY = 0,
  // Store `history` for the URL, and send the request now.
  MANNERLY_GO = 1,
  // Send a request for robots.txt now, to `path` on the URL's origin. Then ask again.
  MANNERLY_ROBOTS = 2,
  // Call mannerly_admit for `site`, and ask again.
  MANNERLY_ADMIT = 3,
  // Resolve the host, and ask again with the address.
  MANNERLY_RESOLVE = 4,
  // Save what mannerly_poll_save gives, and ask again.
  MANNERLY_SAVE = 5,
  // Ask again at `until_ms`.
  MANNERLY_WAIT = 6,
} mannerly_action;

// A gate that keeps its state in a folder. It allocates, and uses the system's clocks and resolver.
typedef struct mannerly_client mannerly_client;

// The answer to one request, while the `send` callback reads it.
typedef struct mannerly_exchange mannerly_exchange;

// Decides whether and when each request may be sent. It holds 64 sites with 128 origins at a time,
// and drops resting sites to make room.
typedef struct mannerly_gate mannerly_gate;

// A reading of your clocks. Every other instant is on the monotonic one.
typedef struct mannerly_now {
  // May start anywhere, and must not go backwards.
  uint64_t monotonic_ms;
  // Milliseconds since 1970, or 0 if you do not trust the clock. Windows then stay shut.
  uint64_t unix_ms;
} mannerly_now;

// A request to send now. It lasts until `send` returns, and later releases may add fields at its end.
typedef struct mannerly_outgoing {
  // The URL, exactly as it is to be sent.
  const char *url;
  // The IP address that was charged. Dial this one and no other.
  const char *address;
  // The User-Agent header.
  const char *user_agent;
  // The If-None-Match header, or null.
  const char *if_none_match;
  // The If-Modified-Since header, or null.
  const char *if_modified_since;
  // The request must be written by this time, or not at all.
  uint64_t send_by_ms;
  // The connection must be closed by this time.
  uint64_t deadline_ms;
  // Whether this is for robots.txt, ahead of the URL that you asked for.
  bool is_robots;
  // The three headers above as whole lines, without those that are absent. A null pointer ends the list.
  const char *const *headers;
  // `address` as CURLOPT_CONNECT_TO takes it.
  const char *connect_to;
  // The time until `send_by_ms`; at least 1.
  uint64_t send_within_ms;
  // The time until `deadline_ms`; at least 1.
  uint64_t time_left_ms;
} mannerly_outgoing;

// What mannerly_fetch needs done. Start from all zeros; every callback is required, and gets `context`.
// No callback may call the library, except that `send` calls the `mannerly_on_` functions.
typedef struct mannerly_io {
  // Yours.
  void *context;
  // Reads your clocks.
  struct mannerly_now (*now)(void *context);
  // Sleeps. It may return early.
  void (*sleep)(void *context, uint64_t ms);
  // Reads what was stored under a site's name or a URL, and returns its length, MANNERLY_NOT_STORED, or
  // another negative number after an error.
  ptrdiff_t (*load)(void *context, const char *key, uint8_t *buffer, size_t size);
  // Replaces what is stored under a key, and returns true once that would survive a power cut.
  bool (*store)(void *context, const char *key, const uint8_t *bytes, size_t length);
  // Writes all IP addresses of a host as a string, with spaces between them. Leaves it empty if there are none.
  void (*resolve)(void *context, const char *host, char *addresses, size_t size);
  // Sends one GET request without following a redirect or retrying, shows the answer to the `mannerly_on_`
  // functions, closes the connection, and returns a `MANNERLY_END_` value.
  uint32_t (*send)(void *context, const struct mannerly_outgoing *request, struct mannerly_exchange *exchange);
  // Room for later releases. It must be zero.
  uint64_t reserved[8];
} mannerly_io;

// A request that you would like to send. Start from all zeros; only `url` is required.
typedef struct mannerly_request {
  // The absolute URL exactly as it will be sent, with its host in lower case.
  const char *url;
  // The host's registrable domain. If null, the URL must belong to a site of the policy.
  const char *site;
  // The site whose run pays, if that is another. After a redirect it is the first URL's site.
  const char *owner;
  // The IP address that you would dial, as text; null until MANNERLY_RESOLVE.
  const char *address;
  // The report's `hop`, if this URL is a redirect's Location. A denial uses it up, and so does the
  // permit for this URL.
  uint64_t hop;
  // A `MANNERLY_KIND_` value.
  uint32_t kind;
  // How many links lie between a start page and this URL.
  uint8_t depth;
  // Not 0 if you hold an ETag or Last-Modified value for this URL.
  uint8_t has_validators;
  // The `history` of this URL's last MANNERLY_GO.
  uint8_t history[MANNERLY_HISTORY_BYTES];
  // Room for later releases. It must be zero.
  uint64_t reserved[8];
} mannerly_request;

// How a whole fetch ended.
typedef struct mannerly_fetched {
  // After MANNERLY_USABLE, the body of the last request may be used. MANNERLY_FAILED includes denials.
  // It is never MANNERLY_REDIRECT.
  enum mannerly_outcome outcome;
  // For MANNERLY_LATER: how long until another try is worth making.
  uint64_t wait_ms;
  // The cause of MANNERLY_FAILED or MANNERLY_LATER, as a name that later releases keep.
  char reason[32];
  // That cause in words, or else `ok`, `unchanged` or `gone`.
  char detail[256];
  // The decoded body and a zero, if mannerly_client_get gives MANNERLY_USABLE, and otherwise an empty string. It
  // lasts until the client's next call.
  const char *body;
  // Its length without the zero.
  size_t body_length;
  // Room for later releases.
  uint64_t reserved[8];
} mannerly_fetched;

// The gate's answer. Fields that do not concern its action are zero.
typedef struct mannerly_decision {
  // What to do.
  enum mannerly_action action;
  // The number for mannerly_release, while the site is held for review.
  uint32_t hold;
  // When to ask again.
  uint64_t until_ms;
  // The right to send one request. It is used up by mannerly_finish.
  uint64_t permit;
  // The request must be written by this time, or not at all.
  uint64_t send_by_ms;
  // The connection must be closed by this time.
  uint64_t deadline_ms;
  // The path to ask for: `/robots.txt`, or null for the URL's own. It lasts as long as the gate.
  const char *path;
  // Whether to send If-None-Match and If-Modified-Since.
  bool conditional;
  // What to hand back with the next request for this URL.
  uint8_t history[MANNERLY_HISTORY_BYTES];
  // The reason for a wait or denial, as a name that later releases keep.
  char reason[32];
  // That reason in words; for MANNERLY_GO, the robots.txt rule that allows it, if there is one.
  char detail[256];
  // The site to admit; otherwise the URL's site.
  char site[MANNERLY_SITE_BYTES];
  // Room for later releases.
  uint64_t reserved[8];
} mannerly_decision;

// How a request ended.
typedef struct mannerly_report {
  // What the gate made of it.
  enum mannerly_outcome outcome;
  // Names a redirect. The gate remembers the latest 1,024.
  uint64_t hop;
  // The cause of MANNERLY_FAILED or MANNERLY_LATER, as a name that later releases keep.
  char reason[32];
  // Room for later releases.
  uint64_t reserved[4];
} mannerly_report;

// A site's state, to be written where it survives a crash.
typedef struct mannerly_record {
  // Hand this to mannerly_saved once the write is durable. The gate remembers the latest 256.
  uint64_t ticket;
  // How many bytes of the buffer the record takes.
  size_t length;
  // The key to store it under, replacing the earlier record.
  char site[MANNERLY_SITE_BYTES];
  // Room for later releases.
  uint64_t reserved[4];
} mannerly_record;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// How much memory mannerly_open needs, for a policy of this length and `parallel` requests under
// way at once. It differs between releases, so ask at run time.
size_t mannerly_size(size_t policy_length, size_t parallel);

// Makes a gate in `memory`, which needs no alignment and must stay untouched while the gate is in
// use. There is nothing to close. `policy` is what `mannerly policy export` writes, and is copied.
// `flags` is 0, or MANNERLY_KEEPS_VALIDATORS and `MANNERLY_DANGER_` values joined with `|`.
enum mannerly_code mannerly_open(void *memory,
                                 size_t size,
                                 struct mannerly_now now,
                                 const uint8_t *policy,
                                 size_t policy_length,
                                 size_t parallel,
                                 uint32_t flags,
                                 struct mannerly_gate **gate);

// The User-Agent header of every request; null if `gate` is. It lasts as long as the gate.
const char *mannerly_user_agent(const struct mannerly_gate *gate);

// Fetches one URL through `io`: reads robots.txt, sleeps through waits of up to five minutes, follows
// redirects, tries again after a pause or on another address, and saves. The first fetch from a site begins
// its run. Of `request` it reads `url`, `site`, `owner`, `kind` and `depth`; a page's kind becomes a feed's
// if the policy permits no pages and the path ends like a feed's. With `has_validators`, it makes requests
// conditional even if the policy does not demand that.
enum mannerly_code mannerly_fetch(struct mannerly_gate *gate,
                                  const struct mannerly_io *io,
                                  const struct mannerly_request *request,
                                  struct mannerly_fetched *fetched);

// Ends the run of every site and saves, so that the next start waits until a run is due. Call it when all
// URLs are fetched, and leave it out if the runs are to be resumed.
enum mannerly_code mannerly_end_runs(struct mannerly_gate *gate, const struct mannerly_io *io);

// Says that the connection is made, and the request is about to be written. Gives MANNERLY_STOP if it is too
// late for that. Only mannerly_on_error depends on this call.
enum mannerly_code mannerly_on_connected(struct mannerly_exchange *exchange);

// The `MANNERLY_END_` value for a transfer that ended early, in a transport that calls mannerly_on_connected.
// It tells a failed connection from a broken answer, and both from one that the gate stopped.
uint32_t mannerly_on_error(const struct mannerly_exchange *exchange);

// Takes one line of the response's head, from the status line to the empty one. May give MANNERLY_STOP.
enum mannerly_code mannerly_on_header(struct mannerly_exchange *exchange, const char *line, size_t length);

// Takes how many bytes of body have come off the wire so far, before any decoding. May give MANNERLY_STOP.
enum mannerly_code mannerly_on_wire(struct mannerly_exchange *exchange, uint64_t total);

// Takes a piece of the decoded body. May give MANNERLY_STOP.
enum mannerly_code mannerly_on_body(struct mannerly_exchange *exchange, const void *piece, size_t length);

// Decides about one request. A permit is charged to the site, its address block and its budget;
// any other answer charges nothing.
enum mannerly_code mannerly_ask(struct mannerly_gate *gate,
                                struct mannerly_now now,
                                const struct mannerly_request *request,
                                struct mannerly_decision *decision);

// Brings in a site with its last saved record, or null if it has none. A record that cannot be read
// holds the site for review.
enum mannerly_code mannerly_admit(struct mannerly_gate *gate,
                                  struct mannerly_now now,
                                  const char *site,
                                  const uint8_t *record,
                                  size_t length);

// Takes the response's final status (200 or more) and its header lines. May give MANNERLY_STOP.
enum mannerly_code mannerly_head(struct mannerly_gate *gate,
                                 struct mannerly_now now,
                                 uint64_t permit,
                                 uint16_t status,
                                 const char *headers,
                                 size_t length);

// Counts bytes of body as they come off the wire, before any decoding. May give MANNERLY_STOP.
enum mannerly_code mannerly_wire(struct mannerly_gate *gate,
                                 struct mannerly_now now,
                                 uint64_t permit,
                                 size_t length);

// Shows the gate a piece of the decoded body, from which it compiles robots.txt and tells a
// challenge page. May give MANNERLY_STOP.
enum mannerly_code mannerly_body(struct mannerly_gate *gate,
                                 uint64_t permit,
                                 const void *piece,
                                 size_t length);

// Uses up a permit once its connection is done with, which starts the site's gap. `ending` is a
// `MANNERLY_END_` value. Save afterwards, so that a refusal is on disk at once.
enum mannerly_code mannerly_finish(struct mannerly_gate *gate,
                                   struct mannerly_now now,
                                   uint64_t permit,
                                   uint32_t ending,
                                   struct mannerly_report *report);

// Says that a redirect will not be followed.
enum mannerly_code mannerly_abandon(struct mannerly_gate *gate, struct mannerly_now now, uint64_t hop);

// Puts the next record to write into `buffer`, which holds MANNERLY_RECORD_BYTES or more, or gives
// MANNERLY_NOTHING. Write records in the order in which they come.
enum mannerly_code mannerly_poll_save(struct mannerly_gate *gate,
                                      struct mannerly_now now,
                                      uint8_t *buffer,
                                      size_t size,
                                      struct mannerly_record *record);

// Confirms that a record is durable.
enum mannerly_code mannerly_saved(struct mannerly_gate *gate, uint64_t ticket);

// Hands back the budget that was reserved ahead. Call it and save before a clean exit.
enum mannerly_code mannerly_rest(struct mannerly_gate *gate, struct mannerly_now now);

// Resumes the site's interrupted run, or begins the next if it is due. The decision is MANNERLY_GO
// (without a permit), MANNERLY_ADMIT, MANNERLY_WAIT or MANNERLY_DENY. Without this call a run begins
// when a window opens, or when the last began both `every` and twelve hours ago.
enum mannerly_code mannerly_begin_run(struct mannerly_gate *gate,
                                      struct mannerly_now now,
                                      const char *site,
                                      struct mannerly_decision *decision);

// Carries out a `MANNERLY_COMMAND_` for an admitted site. Save afterwards.
enum mannerly_code mannerly_command(struct mannerly_gate *gate,
                                    struct mannerly_now now,
                                    const char *site,
                                    uint32_t command);

// Lifts a hold that the operator has reviewed, by the `site` and `hold` of its denial. Save afterwards.
enum mannerly_code mannerly_release(struct mannerly_gate *gate,
                                    struct mannerly_now now,
                                    const char *site,
                                    uint32_t hold);

// Opens a client on the file that `mannerly policy export` writes, with its state in `folder`. That is made if
// it is new, and one client can have it at a time. `flags` is 0 or MANNERLY_DANGER_ALLOW_PRIVATE. After an
// error, `*client` is null.
enum mannerly_code mannerly_client_open(const char *policy_file,
                                        const char *folder,
                                        uint32_t flags,
                                        struct mannerly_client **client);

// Takes `HOST:IP`, and from now on dials that address for the host. Several for one host are tried in turn.
enum mannerly_code mannerly_client_resolve(struct mannerly_client *client, const char *host_and_address);

// Fetches a URL of one of the policy's sites as mannerly_fetch does, and keeps its body. `send` gets `context`,
// and does what the `send` of a mannerly_io does. mannerly_curl.h has one for libcurl. After an error,
// `fetched` says MANNERLY_FAILED with the reason `error`.
enum mannerly_code mannerly_client_get(struct mannerly_client *client,
                                       const char *url,
                                       uint32_t (*send)(void *context,
                                                        const struct mannerly_outgoing *request,
                                                        struct mannerly_exchange *exchange),
                                       void *context,
                                       struct mannerly_fetched *fetched);

// What a code from one of the mannerly_client_ functions means, in words.
const char *mannerly_client_error(int32_t code);

// Saves, and frees the client even after an error. With `finished` it ends every site's run, so that the next
// start waits until a run is due. Otherwise the next start resumes them.
enum mannerly_code mannerly_client_close(struct mannerly_client *client, bool finished);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MANNERLY_H */
