// A stand-in for RPMsg-Lite.
#ifndef STAND_IN_RPMSG_LITE_H
#define STAND_IN_RPMSG_LITE_H

#include "../vring.h"

enum { RL_SUCCESS = 0, RL_ERR_NO_MEM = -5001, RL_ERR_BUFF_SIZE = -5002, RL_NOT_READY = -5007 };
enum { RL_RELEASE, RL_HOLD, RL_NO_FLAGS = 0, RL_NS_CREATE = 0 };
#define RL_DONT_BLOCK 0U
#define RL_BLOCK (~0U)

typedef void vq_callback(struct virtqueue *vq);
typedef void vq_notify(struct virtqueue *vq);
typedef int32_t (*rl_ept_rx_cb_t)(void *payload, uint32_t len, uint32_t source, void *context);

struct llist {
    void *data;
    struct llist *next;
};

struct rpmsg_lite_endpoint {
    uint32_t addr;
    rl_ept_rx_cb_t rx_cb;
    void *rx_cb_data;
    struct llist node;
};

struct rpmsg_lite_instance {
    struct virtqueue *rvq, *tvq;
    struct llist *rl_endpoints;
    bool is_master;
};

static inline void *env_map_patova(uint32_t address) { return (void *)address; }
void env_isr(uint32_t vector);

int32_t virtqueue_create(uint16_t id, const char *name, struct vring_alloc_info *ring,
                         vq_callback *callback, vq_notify *notify, struct virtqueue **made);
void virtqueue_free(struct virtqueue *vq);
int32_t virtqueue_add_buffer(struct virtqueue *vq, uint16_t index);
int32_t virtqueue_add_consumed_buffer(struct virtqueue *vq, uint16_t index, uint32_t size);
void *virtqueue_get_buffer(struct virtqueue *vq, uint32_t *size, uint16_t *index);
void *virtqueue_get_available_buffer(struct virtqueue *vq, uint16_t *index, uint32_t *size);
void virtqueue_kick(struct virtqueue *vq);

struct rpmsg_lite_instance *rpmsg_lite_master_init(void *memory, size_t size, uint32_t link,
                                                   uint32_t flags);
struct rpmsg_lite_instance *rpmsg_lite_remote_init(void *memory, uint32_t link, uint32_t flags);
struct rpmsg_lite_endpoint *rpmsg_lite_create_ept(struct rpmsg_lite_instance *link,
                                                  uint32_t address, rl_ept_rx_cb_t callback,
                                                  void *context);
int32_t rpmsg_lite_send(struct rpmsg_lite_instance *link, struct rpmsg_lite_endpoint *from,
                        uint32_t to, char *data, uint32_t size, uintptr_t timeout);
void *rpmsg_lite_alloc_tx_buffer(struct rpmsg_lite_instance *link, uint32_t *size,
                                 uintptr_t timeout);
int32_t rpmsg_lite_send_nocopy(struct rpmsg_lite_instance *link, struct rpmsg_lite_endpoint *from,
                               uint32_t to, void *data, uint32_t size);

#endif
