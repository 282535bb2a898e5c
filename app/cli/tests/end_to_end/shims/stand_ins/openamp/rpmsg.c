// A stand-in for OpenAMP's file of this name.
#include <openamp/rpmsg_virtio.h>

int rpmsg_create_ept(struct rpmsg_endpoint *endpoint, struct rpmsg_device *device, const char *name,
                     uint32_t address, uint32_t peer, rpmsg_ept_cb callback,
                     rpmsg_ns_unbind_cb unbind) {
    (void)unbind;
    *endpoint = (struct rpmsg_endpoint){device, address, callback, device->endpoints, NULL};
    device->endpoints.next = &endpoint->node;
    if (name[0] && peer == RPMSG_ADDR_ANY) {
        struct announcement news = {.address = address};
        __builtin_strncpy(news.name, name, sizeof news.name - 1);
        rpmsg_send_offchannel_raw(endpoint, address, NAME_SERVICE, &news, sizeof news, true);
    }
    return RPMSG_SUCCESS;
}

int rpmsg_send_offchannel_raw(struct rpmsg_endpoint *endpoint, uint32_t from, uint32_t to,
                              const void *data, int len, int may_wait) {
    return endpoint->rdev->ops.send_offchannel_raw(endpoint->rdev, from, to, data, len, may_wait);
}

int rpmsg_send_offchannel_nocopy(struct rpmsg_endpoint *endpoint, uint32_t from, uint32_t to,
                                 const void *data, int len) {
    (void)endpoint;
    return send_buffer(from, to, data, len);
}

void *rpmsg_get_tx_payload_buffer(struct rpmsg_endpoint *endpoint, uint32_t *size, int may_wait) {
    (void)endpoint;
    *size = ROOM;
    return borrow_buffer(may_wait);
}

void rpmsg_hold_rx_buffer(struct rpmsg_endpoint *endpoint, void *payload) {
    (void)endpoint;
    message_of(payload)->flags = 1;
}
