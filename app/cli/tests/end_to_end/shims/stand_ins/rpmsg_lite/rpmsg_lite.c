// A stand-in for RPMsg-Lite's file of this name.
#include "rpmsg_lite.h"

static struct rpmsg_lite_instance instance;

static struct message *next(struct virtqueue *vq) {
    uint32_t size;
    uint16_t index;
    struct message *message = instance.is_master
                                  ? virtqueue_get_buffer(vq, &size, &index)
                                  : virtqueue_get_available_buffer(vq, &index, &size);
    if (message) {
        message->reserved = index;
    }
    return message;
}

static void pass(struct virtqueue *vq, const struct message *message) {
    if (instance.is_master) {
        virtqueue_add_buffer(vq, (uint16_t)message->reserved);
    } else {
        virtqueue_add_consumed_buffer(vq, (uint16_t)message->reserved, sizeof *message);
    }
}

static void rpmsg_lite_rx_callback(struct virtqueue *vq) {
    for (struct message *it = next(vq); it; it = next(vq)) {
        int32_t answer = RL_RELEASE;
        for (const struct llist *node = instance.rl_endpoints; node; node = node->next) {
            const struct rpmsg_lite_endpoint *to = node->data;
            if (to->addr == it->destination) {
                answer = to->rx_cb(it->payload, it->len, it->source, to->rx_cb_data);
            }
        }
        if (answer == RL_RELEASE) {
            pass(vq, it);
        }
    }
}

void env_isr(uint32_t vector) {
    if (vector == instance.rvq->vq_queue_index) {
        instance.rvq->callback(instance.rvq);
    }
}

static struct rpmsg_lite_instance *begin(bool is_master) {
    instance.is_master = is_master;
    virtqueue_create(is_master, "tx_vq", &RINGS[is_master], NULL, NULL, &instance.tvq);
    virtqueue_create(!is_master, "rx_vq", &RINGS[!is_master], rpmsg_lite_rx_callback, NULL,
                     &instance.rvq);
    instance.tvq->priv = instance.rvq->priv = &instance;
    return &instance;
}

struct rpmsg_lite_instance *rpmsg_lite_master_init(void *memory, size_t size, uint32_t link,
                                                   uint32_t flags) {
    (void)memory, (void)size, (void)link, (void)flags;
    furnish();
    return begin(true);
}

struct rpmsg_lite_instance *rpmsg_lite_remote_init(void *memory, uint32_t link, uint32_t flags) {
    (void)memory, (void)link, (void)flags;
    return begin(false);
}

struct rpmsg_lite_endpoint *rpmsg_lite_create_ept(struct rpmsg_lite_instance *link,
                                                  uint32_t address, rl_ept_rx_cb_t callback,
                                                  void *context) {
    static struct rpmsg_lite_endpoint endpoints[8], *unused = endpoints;
    struct rpmsg_lite_endpoint *made = unused++;
    *made = (struct rpmsg_lite_endpoint){address, callback, context, {made, link->rl_endpoints}};
    link->rl_endpoints = &made->node;
    return made;
}

int32_t rpmsg_lite_send(struct rpmsg_lite_instance *link, struct rpmsg_lite_endpoint *from,
                        uint32_t to, char *data, uint32_t size, uintptr_t timeout) {
    if (size > ROOM) {
        return RL_ERR_BUFF_SIZE;
    }
    uint32_t room;
    void *payload = rpmsg_lite_alloc_tx_buffer(link, &room, timeout);
    if (!payload) {
        return RL_ERR_NO_MEM;
    }
    return rpmsg_lite_send_nocopy(link, from, to, __builtin_memcpy(payload, data, size), size);
}

void *rpmsg_lite_alloc_tx_buffer(struct rpmsg_lite_instance *link, uint32_t *size,
                                 uintptr_t timeout) {
    struct message *message;
    while (!(message = next(link->tvq)) && timeout != RL_DONT_BLOCK) {
        __asm__ volatile("wfi");
    }
    *size = ROOM;
    return message ? message->payload : NULL;
}

int32_t rpmsg_lite_send_nocopy(struct rpmsg_lite_instance *link, struct rpmsg_lite_endpoint *from,
                               uint32_t to, void *data, uint32_t size) {
    struct message *message = message_of(data);
    message->source = from->addr;
    message->destination = to;
    message->len = (uint16_t)size;
    pass(link->tvq, message);
    virtqueue_kick(link->tvq);
    return RL_SUCCESS;
}
