// The link, in OpenAMP's own calls.
#include <openamp/rpmsg_virtio.h>
#include <string.h>

#include "link.h"
#include "openamp_port.h"

static struct rpmsg_device *device;
static struct rpmsg_endpoint endpoints[64];
static receive_t *receivers[64];

static int deliver(struct rpmsg_endpoint *to, void *payload, size_t len, uint32_t source,
                   void *context) {
    (void)len, (void)source, (void)context;
    if (receivers[to->addr](payload)) {
        rpmsg_hold_rx_buffer(to, payload);
    }
    return RPMSG_SUCCESS;
}

void link_open(bool is_host) { device = port_open(is_host); }

void link_endpoint(uint32_t address, const char *name, receive_t *receive) {
    receivers[address] = receive;
    rpmsg_create_ept(&endpoints[address], device, name, address, RPMSG_ADDR_ANY, deliver, NULL);
}

bool link_send(uint32_t from, uint32_t to, const void *bytes, uint32_t len, bool may_wait) {
    return rpmsg_send_offchannel_raw(&endpoints[from], from, to, bytes, (int)len, may_wait) >= 0;
}

void link_send_in_place(uint32_t from, uint32_t to, const void *bytes, uint32_t len) {
    uint32_t room;
    void *payload = rpmsg_get_tx_payload_buffer(&endpoints[from], &room, true);
    rpmsg_send_offchannel_nocopy(&endpoints[from], from, to, memcpy(payload, bytes, len), (int)len);
}

void link_poll(void) { port_poll(); }
