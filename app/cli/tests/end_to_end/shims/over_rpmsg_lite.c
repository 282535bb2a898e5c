// The link, in RPMsg-Lite's own calls.
#include <string.h>

#include "link.h"
#include "rpmsg_lite.h"

enum { ANNOUNCEMENTS = 53 };

static struct rpmsg_lite_instance *link;
static struct rpmsg_lite_endpoint *endpoints[64];
static receive_t *receivers[64];

static int32_t deliver(void *payload, uint32_t len, uint32_t source, void *context) {
    (void)len, (void)source;
    receive_t *receive = *(receive_t **)context;
    return receive && receive(payload) ? RL_HOLD : RL_RELEASE;
}

void link_open(bool is_host) {
    void *memory = (void *)0x80f00000;
    link = is_host ? rpmsg_lite_master_init(memory, 0x2000, 0, RL_NO_FLAGS)
                   : rpmsg_lite_remote_init(memory, 0, RL_NO_FLAGS);
    // The master's first kick.
    env_isr(0);
    link_endpoint(ANNOUNCEMENTS, "", NULL);
}

void link_endpoint(uint32_t address, const char *name, receive_t *receive) {
    receivers[address] = receive;
    endpoints[address] = rpmsg_lite_create_ept(link, address, deliver, &receivers[address]);
    if (name[0]) {
        uint32_t news[10] = {[8] = address};
        memcpy(news, name, strlen(name));
        link_send(address, ANNOUNCEMENTS, news, sizeof news, true);
    }
}

bool link_send(uint32_t from, uint32_t to, const void *bytes, uint32_t len, bool may_wait) {
    return rpmsg_lite_send(link, endpoints[from], to, (char *)(uintptr_t)bytes, len,
                           may_wait ? RL_BLOCK : RL_DONT_BLOCK) == RL_SUCCESS;
}

void link_send_in_place(uint32_t from, uint32_t to, const void *bytes, uint32_t len) {
    uint32_t room;
    void *payload = rpmsg_lite_alloc_tx_buffer(link, &room, RL_BLOCK);
    rpmsg_lite_send_nocopy(link, endpoints[from], to, memcpy(payload, bytes, len), len);
}

void link_poll(void) { env_isr(link->rvq->vq_queue_index); }
