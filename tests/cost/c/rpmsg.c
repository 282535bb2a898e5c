// The host's side of an rpmsg link, over either library's stand-in. A send and the receipt of its
// echo are what the two sides do for one message.
#include "bench.h"
#include "link.h"
#include "stand_ins/vring.h"

enum { REMOTE = 30, HOST = 40 };

static uint32_t echoes;

static bool count(const void *payload) {
    (void)payload;
    echoes++;
    return false;
}

// Plays the remote, past any hook.
static void echo(void) {
    struct vring_alloc_info *to_host = &RINGS[0], *to_remote = &RINGS[1];
    const uint16_t slot = echoes % ENTRIES;
    const uint16_t sent = to_remote->avail.descriptors[slot];
    const uint16_t reply = to_host->avail.descriptors[slot];
    struct message *message = &to_host->buffers[reply];
    message->source = REMOTE;
    message->destination = HOST;
    message->len = to_remote->buffers[sent].len;
    give(&to_remote->used, sent);
    give(&to_host->used, reply);
}

static void exchange(void) {
    const uint32_t before = echoes;
    link_send(HOST, REMOTE, &before, sizeof before, false);
    echo();
    link_poll();
    require(echoes == before + 1);
}

void run_cases(void) {
    link_open(true);
    link_endpoint(HOST, "", count);
    measure("message", exchange);
    finish();
}
