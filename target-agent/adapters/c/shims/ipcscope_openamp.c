// Traces OpenAMP's rpmsg, from v2018.10 on. Link with -Wl,@ipcscope_openamp.wrap.
#include "ipcscope_hooks.h"

#if IPCSCOPE_ENABLED
#include <metal/cache.h>
#include <metal/utilities.h>
#include <openamp/rpmsg_virtio.h>

IPCSCOPE_SHIM(openamp);

static const void *vring(const struct virtqueue *vq) { return vq ? vq->vq_ring.desc : NULL; }

// NULL for an endpoint that is not bound to a device.
static const void *sending_ring(const struct rpmsg_endpoint *endpoint) {
    const struct rpmsg_virtio_device *link = endpoint ? (const void *)endpoint->rdev : NULL;
    return link ? vring(link->svq) : NULL;
}

static ipcscope_refusal_t refusal(int status) {
    switch (status) {
    case RPMSG_ERR_NO_BUFF:
        return IPCSCOPE_FULL;
    case RPMSG_ERR_BUFF_SIZE:
        return IPCSCOPE_WRONG_SIZE;
    case RPMSG_ERR_DEV_STATE:
        return IPCSCOPE_NO_CHANNEL;
    default:
        return status < 0 ? IPCSCOPE_INVALID : IPCSCOPE_OK;
    }
}

static int note_failure(const struct rpmsg_endpoint *endpoint, uint32_t from, uint32_t to,
                        int status) {
    if (status < 0) {
        ipcscope_rpmsg_refused(sending_ring(endpoint), from, to, refusal(status));
    }
    return status;
}

IPCSCOPE_WRAP(int, rpmsg_create_ept, struct rpmsg_endpoint *endpoint, struct rpmsg_device *device,
              const char *name, uint32_t address, uint32_t peer, rpmsg_ept_cb callback,
              rpmsg_ns_unbind_cb unbind) {
    const int status =
        __real_rpmsg_create_ept(endpoint, device, name, address, peer, callback, unbind);
    if (status == RPMSG_SUCCESS) {
        ipcscope_rpmsg_endpoint(sending_ring(endpoint), endpoint->addr, peer, name);
    }
    return status;
}

IPCSCOPE_WRAP(int, rpmsg_send_offchannel_raw, struct rpmsg_endpoint *endpoint, uint32_t from,
              uint32_t to, const void *data, int len, int may_wait) {
    int status = __real_rpmsg_send_offchannel_raw(endpoint, from, to, data, len, false);
    if (status == RPMSG_ERR_NO_BUFF && may_wait) {
        ipcscope_rpmsg_waiting(sending_ring(endpoint), true);
        status = __real_rpmsg_send_offchannel_raw(endpoint, from, to, data, len, may_wait);
        ipcscope_rpmsg_waiting(sending_ring(endpoint), false);
    }
    return note_failure(endpoint, from, to, status);
}

IPCSCOPE_WRAP_IF_THERE(int, rpmsg_send_offchannel_nocopy, struct rpmsg_endpoint *endpoint,
                       uint32_t from, uint32_t to, const void *data, int len) {
    return note_failure(endpoint, from, to,
                        __real_rpmsg_send_offchannel_nocopy(endpoint, from, to, data, len));
}

IPCSCOPE_WRAP_IF_THERE(void *, rpmsg_get_tx_payload_buffer, struct rpmsg_endpoint *endpoint,
                       uint32_t *size, int may_wait) {
    void *payload = __real_rpmsg_get_tx_payload_buffer(endpoint, size, false);
    if (!payload && may_wait) {
        ipcscope_rpmsg_waiting(sending_ring(endpoint), true);
        payload = __real_rpmsg_get_tx_payload_buffer(endpoint, size, may_wait);
        ipcscope_rpmsg_waiting(sending_ring(endpoint), false);
    }
    ipcscope_rpmsg_borrowed(sending_ring(endpoint), payload);
    return payload;
}

IPCSCOPE_WRAP_IF_THERE(int, rpmsg_release_tx_buffer, struct rpmsg_endpoint *endpoint,
                       void *payload) {
    ipcscope_rpmsg_unused(sending_ring(endpoint), payload);
    return __real_rpmsg_release_tx_buffer(endpoint, payload);
}

static ipcscope_refusal_t inject(void *context, uint32_t from, uint32_t to, const void *bytes,
                                 size_t len) {
#ifdef __METAL_GENERIC_MUTEX__H__
    struct rpmsg_virtio_device *link = context;
    const struct virtqueue *vq = link->svq;
    if (!vq) {
        return IPCSCOPE_NO_CHANNEL;
    }
    // The lock spins, and whatever holds it cannot run until this returns.
    if (metal_mutex_is_acquired(&link->rdev.lock)) {
        return IPCSCOPE_BUSY;
    }
    // Left to itself, an old host overruns a full ring, and a new library cuts a message short.
    const bool is_host = vq->vq_queue_index == 1;
    const int room = rpmsg_virtio_get_buffer_size(&link->rdev);
    if (room <= 0 ||
        (is_host && !vq->vq_free_cnt && vq->vq_used_cons_idx == vq->vq_ring.used->idx)) {
        return IPCSCOPE_FULL;
    }
    if (len > (size_t)room) {
        return IPCSCOPE_WRONG_SIZE;
    }
    return refusal(
        link->rdev.ops.send_offchannel_raw(&link->rdev, from, to, bytes, (int)len, false));
#else
    // Under an RTOS the lock is the kernel's, which no interrupt handler may take.
    (void)context, (void)from, (void)to, (void)bytes, (void)len;
    return IPCSCOPE_UNSUPPORTED;
#endif
}

static bool has_endpoint(void *context, uint32_t address) {
    struct rpmsg_virtio_device *link = context;
    struct metal_list *node;
    metal_list_for_each(&link->rdev.endpoints, node) {
        const struct rpmsg_endpoint *endpoint =
            metal_container_of(node, struct rpmsg_endpoint, node);
        if (endpoint->addr == address) {
            return true;
        }
    }
    return false;
}

IPCSCOPE_WRAP(int, virtqueue_create, struct virtio_device *device, unsigned short index,
              const char *name, struct vring_alloc_info *ring, void (*callback)(struct virtqueue *),
              void (*notify)(struct virtqueue *), struct virtqueue *vq) {
    static const ipcscope_rpmsg_library_t library = {inject, has_endpoint};
    const int status = __real_virtqueue_create(device, index, name, ring, callback, notify, vq);
    if (status == VQUEUE_SUCCESS) {
        ipcscope_rpmsg_open(vring(vq), vq->vq_nentries, index, name, &library, device->priv);
    }
    return status;
}

IPCSCOPE_WRAP(int, virtqueue_add_buffer, struct virtqueue *vq, struct virtqueue_buf *buffers,
              int readable, int writable, void *cookie) {
    ipcscope_rpmsg_giving(vring(vq), vq->vq_ring.avail->idx, buffers->buf, (size_t)buffers->len);
    return __real_virtqueue_add_buffer(vq, buffers, readable, writable, cookie);
}

IPCSCOPE_WRAP(int, virtqueue_add_consumed_buffer, struct virtqueue *vq, uint16_t index,
              uint32_t size) {
    if (index < vq->vq_nentries) {
        const metal_phys_addr_t address = (metal_phys_addr_t)vq->vq_ring.desc[index].addr;
        ipcscope_rpmsg_giving(vring(vq), vq->vq_ring.used->idx,
                              metal_io_phys_to_virt(vq->shm_io, address), size);
    }
    return __real_virtqueue_add_consumed_buffer(vq, index, size);
}

static void *taken(const struct virtqueue *vq, uint16_t position, void *buffer,
                   const uint32_t *size) {
    if (!ipcscope_rpmsg_is_receiving(vring(vq))) {
        return buffer;
    }
#if defined(VIRTIO_USE_DCACHE) || defined(VIRTIO_CACHED_BUFFERS) ||                                \
    !defined(RPMSG_RESERVED_ADDRESSES)
    // The library does so only afterwards. v2018.10, which lacks that macro, always does.
    if (buffer) {
        metal_cache_invalidate(buffer, *size);
    }
#endif
    ipcscope_rpmsg_taken(vring(vq), position, buffer, buffer ? *size : 0);
    return buffer;
}

IPCSCOPE_WRAP(void *, virtqueue_get_buffer, struct virtqueue *vq, uint32_t *size, uint16_t *index) {
    const uint16_t position = vq->vq_used_cons_idx;
    return taken(vq, position, __real_virtqueue_get_buffer(vq, size, index), size);
}

IPCSCOPE_WRAP_IF_THERE(void *, virtqueue_get_available_buffer, struct virtqueue *vq,
                       uint16_t *index, uint32_t *size) {
    const uint16_t position = vq->vq_available_idx;
    return taken(vq, position, __real_virtqueue_get_available_buffer(vq, index, size), size);
}

// Its name from v2025.10 on.
IPCSCOPE_WRAP_IF_THERE(void *, virtqueue_get_first_avail_buffer, struct virtqueue *vq,
                       uint16_t *index, uint32_t *size) {
    const uint16_t position = vq->vq_available_idx;
    return taken(vq, position, __real_virtqueue_get_first_avail_buffer(vq, index, size), size);
}

IPCSCOPE_WRAP(void, virtqueue_kick, struct virtqueue *vq) {
    ipcscope_rpmsg_kicking(vring(vq));
    __real_virtqueue_kick(vq);
}
#endif
