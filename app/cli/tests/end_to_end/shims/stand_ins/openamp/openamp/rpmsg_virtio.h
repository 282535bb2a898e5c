// A stand-in for OpenAMP, and for libmetal on bare metal.
#ifndef STAND_IN_OPENAMP_H
#define STAND_IN_OPENAMP_H

#include "../../vring.h"

#define __METAL_GENERIC_MUTEX__H__
#define metal_mutex_is_acquired(lock) (*(lock))
#define metal_io_phys_to_virt(io, address) ((void *)(address))
#define metal_list_for_each(list, node) for (node = (list)->next; node; node = node->next)

typedef uintptr_t metal_phys_addr_t;

struct metal_list {
    struct metal_list *next;
};

#define RPMSG_ADDR_ANY 0xffffffff
enum { RPMSG_SUCCESS = 0, RPMSG_ERR_NO_BUFF = -2002 };
enum { RPMSG_ERR_DEV_STATE = -2004, RPMSG_ERR_BUFF_SIZE = -2005 };

struct rpmsg_endpoint;
typedef int (*rpmsg_ept_cb)(struct rpmsg_endpoint *endpoint, void *data, size_t len,
                            uint32_t source, void *context);
typedef void (*rpmsg_ns_unbind_cb)(struct rpmsg_endpoint *endpoint);

struct rpmsg_device {
    struct metal_list endpoints;
    volatile bool lock;
    struct {
        int (*send_offchannel_raw)(struct rpmsg_device *device, uint32_t from, uint32_t to,
                                   const void *data, int len, int may_wait);
    } ops;
};

struct rpmsg_endpoint {
    struct rpmsg_device *rdev;
    uint32_t addr;
    rpmsg_ept_cb cb;
    struct metal_list node;
    void *priv;
};

struct rpmsg_virtio_device {
    struct rpmsg_device rdev;
    struct virtqueue *rvq, *svq;
};

struct virtio_device {
    void *priv;
};

struct virtqueue_buf {
    void *buf;
    int len;
};

int virtqueue_create(struct virtio_device *device, unsigned short index, const char *name,
                     struct vring_alloc_info *ring, void (*callback)(struct virtqueue *),
                     void (*notify)(struct virtqueue *), struct virtqueue *vq);
int virtqueue_add_buffer(struct virtqueue *vq, struct virtqueue_buf *buffers, int readable,
                         int writable, void *cookie);
int virtqueue_add_consumed_buffer(struct virtqueue *vq, uint16_t index, uint32_t size);
void *virtqueue_get_buffer(struct virtqueue *vq, uint32_t *size, uint16_t *index);
void *virtqueue_get_available_buffer(struct virtqueue *vq, uint16_t *index, uint32_t *size);
void virtqueue_kick(struct virtqueue *vq);

int rpmsg_create_ept(struct rpmsg_endpoint *endpoint, struct rpmsg_device *device, const char *name,
                     uint32_t address, uint32_t peer, rpmsg_ept_cb callback,
                     rpmsg_ns_unbind_cb unbind);
int rpmsg_send_offchannel_raw(struct rpmsg_endpoint *endpoint, uint32_t from, uint32_t to,
                              const void *data, int len, int may_wait);
int rpmsg_send_offchannel_nocopy(struct rpmsg_endpoint *endpoint, uint32_t from, uint32_t to,
                                 const void *data, int len);
void *rpmsg_get_tx_payload_buffer(struct rpmsg_endpoint *endpoint, uint32_t *size, int may_wait);
void rpmsg_hold_rx_buffer(struct rpmsg_endpoint *endpoint, void *payload);
int rpmsg_virtio_get_buffer_size(struct rpmsg_device *device);

// Between the stand-in's own files.
void *borrow_buffer(int may_wait);
int send_buffer(uint32_t from, uint32_t to, const void *payload, int len);

#endif
