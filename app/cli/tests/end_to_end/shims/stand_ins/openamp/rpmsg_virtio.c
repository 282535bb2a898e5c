// A stand-in for OpenAMP's file of this name, and for a board's port of it.
#include <metal/utilities.h>
#include <openamp/rpmsg_virtio.h>

#include "../../openamp_port.h"

static struct rpmsg_virtio_device link;

static bool is_host(void) { return link.svq->vq_queue_index == 1; }

static struct message *next(struct virtqueue *vq) {
    uint32_t size;
    uint16_t index;
    link.rdev.lock = true;
    struct message *message = is_host() ? virtqueue_get_buffer(vq, &size, &index)
                                        : virtqueue_get_available_buffer(vq, &index, &size);
    link.rdev.lock = false;
    if (message) {
        message->reserved = index;
    }
    return message;
}

static void pass(struct virtqueue *vq, struct message *message) {
    link.rdev.lock = true;
    if (is_host()) {
        virtqueue_add_buffer(vq, &(struct virtqueue_buf){message, sizeof *message}, 1, 0, message);
    } else {
        virtqueue_add_consumed_buffer(vq, (uint16_t)message->reserved, sizeof *message);
    }
    virtqueue_kick(vq);
    link.rdev.lock = false;
}

void *borrow_buffer(int may_wait) {
    struct message *message;
    while (!(message = next(link.svq)) && may_wait) {
        __asm__ volatile("wfi");
    }
    return message ? message->payload : NULL;
}

int send_buffer(uint32_t from, uint32_t to, const void *payload, int len) {
    struct message *message = message_of(payload);
    message->source = from;
    message->destination = to;
    message->len = (uint16_t)len;
    pass(link.svq, message);
    return len;
}

static int send_copy(struct rpmsg_device *device, uint32_t from, uint32_t to, const void *data,
                     int len, int may_wait) {
    (void)device;
    void *payload = borrow_buffer(may_wait);
    len = len < ROOM ? len : ROOM;
    return payload ? send_buffer(from, to, __builtin_memcpy(payload, data, (size_t)len), len)
                   : RPMSG_ERR_NO_BUFF;
}

int rpmsg_virtio_get_buffer_size(struct rpmsg_device *device) {
    (void)device;
    return ROOM;
}

static void rpmsg_virtio_rx_callback(struct virtqueue *vq) {
    for (struct message *it = next(vq); it; it = next(vq)) {
        const struct metal_list *node;
        metal_list_for_each(&link.rdev.endpoints, node) {
            struct rpmsg_endpoint *to = metal_container_of(node, struct rpmsg_endpoint, node);
            if (to->addr == it->destination && to->cb) {
                to->cb(to, it->payload, it->len, it->source, to->priv);
            }
        }
        if (!it->flags) {
            pass(vq, it);
        }
    }
}

struct rpmsg_device *port_open(bool host) {
    static struct virtqueue queues[2];
    static struct virtio_device device = {&link};
    static struct rpmsg_endpoint name_service = {.addr = NAME_SERVICE};
    link = (struct rpmsg_virtio_device){
        {{&name_service.node}, false, {send_copy}}, queues, queues + 1};
    virtqueue_create(&device, host, "tx_vq", &RINGS[host], NULL, NULL, link.svq);
    virtqueue_create(&device, !host, "rx_vq", &RINGS[!host], rpmsg_virtio_rx_callback, NULL,
                     link.rvq);
    if (host) {
        furnish();
    }
    return &link.rdev;
}

void port_poll(void) { link.rvq->callback(link.rvq); }
