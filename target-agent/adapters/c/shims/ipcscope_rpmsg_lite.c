// Traces RPMsg-Lite. Link with -Wl,@ipcscope_rpmsg_lite.wrap.
#include "ipcscope_hooks.h"

#if IPCSCOPE_ENABLED
#include "rpmsg_lite.h"

IPCSCOPE_SHIM(rpmsg_lite);

static const void *vring(const struct virtqueue *vq) { return vq->vq_ring.desc; }

static void *buffer_at(const struct virtqueue *vq, uint16_t index) {
    const uint32_t address = (uint32_t)vq->vq_ring.desc[index].addr;
#if defined(RL_USE_ENVIRONMENT_CONTEXT) && RL_USE_ENVIRONMENT_CONTEXT == 1
    return env_map_patova(vq->env, address);
#else
    return env_map_patova(address);
#endif
}

static ipcscope_refusal_t refusal(int32_t status) {
    switch (status) {
    case RL_SUCCESS:
        return IPCSCOPE_OK;
    case RL_ERR_NO_MEM:
        return IPCSCOPE_FULL;
    case RL_ERR_BUFF_SIZE:
        return IPCSCOPE_WRONG_SIZE;
    case RL_NOT_READY:
        return IPCSCOPE_NO_CHANNEL;
    default:
        return IPCSCOPE_INVALID;
    }
}

static int32_t note_failure(const struct rpmsg_lite_instance *link,
                            const struct rpmsg_lite_endpoint *from, uint32_t to, int32_t status) {
    if (status != RL_SUCCESS && link && from) {
        ipcscope_rpmsg_refused(vring(link->tvq), from->addr, to, refusal(status));
    }
    return status;
}

IPCSCOPE_WRAP(int32_t, rpmsg_lite_send, struct rpmsg_lite_instance *link,
              struct rpmsg_lite_endpoint *from, uint32_t to, char *data, uint32_t size,
              uintptr_t timeout) {
    int32_t status = __real_rpmsg_lite_send(link, from, to, data, size, RL_DONT_BLOCK);
    if (status == RL_ERR_NO_MEM && timeout != RL_DONT_BLOCK) {
        ipcscope_rpmsg_waiting(vring(link->tvq), true);
        status = __real_rpmsg_lite_send(link, from, to, data, size, timeout);
        ipcscope_rpmsg_waiting(vring(link->tvq), false);
    }
    return note_failure(link, from, to, status);
}

IPCSCOPE_WRAP_IF_THERE(void *, rpmsg_lite_alloc_tx_buffer, struct rpmsg_lite_instance *link,
                       uint32_t *size, uintptr_t timeout) {
    void *payload = __real_rpmsg_lite_alloc_tx_buffer(link, size, RL_DONT_BLOCK);
    if (!size) {
        return payload;
    }
    if (!payload && timeout != RL_DONT_BLOCK) {
        ipcscope_rpmsg_waiting(vring(link->tvq), true);
        payload = __real_rpmsg_lite_alloc_tx_buffer(link, size, timeout);
        ipcscope_rpmsg_waiting(vring(link->tvq), false);
    }
    ipcscope_rpmsg_borrowed(vring(link->tvq), payload);
    return payload;
}

IPCSCOPE_WRAP_IF_THERE(int32_t, rpmsg_lite_send_nocopy, struct rpmsg_lite_instance *link,
                       struct rpmsg_lite_endpoint *from, uint32_t to, void *data, uint32_t size) {
    return note_failure(link, from, to, __real_rpmsg_lite_send_nocopy(link, from, to, data, size));
}

// In an interrupt handler every port leaves out its mutex, and ipcscope_rpmsg_busy stands in for
// it.
static ipcscope_refusal_t inject(void *vq, uint32_t from, uint32_t to, const void *bytes,
                                 size_t len) {
    struct rpmsg_lite_endpoint endpoint = {.addr = from};
    struct rpmsg_lite_instance *link = ((struct virtqueue *)vq)->priv;
    return refusal(
        __real_rpmsg_lite_send(link, &endpoint, to, (char *)(uintptr_t)bytes, len, RL_DONT_BLOCK));
}

static bool has_endpoint(void *vq, uint32_t address) {
    const struct rpmsg_lite_instance *link = ((struct virtqueue *)vq)->priv;
    for (const struct llist *node = link->rl_endpoints; node; node = node->next) {
        if (((const struct rpmsg_lite_endpoint *)node->data)->addr == address) {
            return true;
        }
    }
    return false;
}

static int32_t opened(int32_t status, struct virtqueue *const *made) {
    static const ipcscope_rpmsg_library_t library = {inject, has_endpoint};
    if (status == VQUEUE_SUCCESS) {
        struct virtqueue *vq = *made;
        ipcscope_rpmsg_open(vring(vq), vq->vq_nentries, vq->vq_queue_index, vq->vq_name, &library,
                            vq);
    }
    return status;
}

#if defined(RL_USE_STATIC_API) && RL_USE_STATIC_API == 1
IPCSCOPE_WRAP(int32_t, virtqueue_create_static, uint16_t id, const char *name,
              struct vring_alloc_info *ring, vq_callback *callback, vq_notify *notify,
              struct virtqueue **made, struct vq_static_context *memory) {
    return opened(__real_virtqueue_create_static(id, name, ring, callback, notify, made, memory),
                  made);
}

IPCSCOPE_WRAP(void, virtqueue_free_static, struct virtqueue *vq) {
    ipcscope_rpmsg_close(vq ? vring(vq) : NULL);
    __real_virtqueue_free_static(vq);
}
#else
IPCSCOPE_WRAP(int32_t, virtqueue_create, uint16_t id, const char *name,
              struct vring_alloc_info *ring, vq_callback *callback, vq_notify *notify,
              struct virtqueue **made) {
    return opened(__real_virtqueue_create(id, name, ring, callback, notify, made), made);
}

IPCSCOPE_WRAP(void, virtqueue_free, struct virtqueue *vq) {
    ipcscope_rpmsg_close(vq ? vring(vq) : NULL);
    __real_virtqueue_free(vq);
}
#endif

IPCSCOPE_WRAP(int32_t, virtqueue_add_buffer, struct virtqueue *vq, uint16_t index) {
    ipcscope_rpmsg_busy(true);
    ipcscope_rpmsg_giving(vring(vq), vq->vq_ring.avail->idx, buffer_at(vq, index),
                          vq->vq_ring.desc[index].len);
    const int32_t status = __real_virtqueue_add_buffer(vq, index);
    ipcscope_rpmsg_busy(false);
    return status;
}

IPCSCOPE_WRAP(int32_t, virtqueue_add_consumed_buffer, struct virtqueue *vq, uint16_t index,
              uint32_t size) {
    ipcscope_rpmsg_busy(true);
    if (index < vq->vq_nentries) {
        ipcscope_rpmsg_giving(vring(vq), vq->vq_ring.used->idx, buffer_at(vq, index), size);
    }
    const int32_t status = __real_virtqueue_add_consumed_buffer(vq, index, size);
    ipcscope_rpmsg_busy(false);
    return status;
}

static void *taken(const struct virtqueue *vq, uint16_t position, void *buffer,
                   const uint32_t *size) {
    ipcscope_rpmsg_busy(false);
#if defined(RL_USE_DCACHE) && RL_USE_DCACHE == 1
    // The library does so only afterwards.
    if (buffer && ipcscope_rpmsg_is_receiving(vring(vq))) {
        env_cache_invalidate(buffer, *size);
    }
#endif
    ipcscope_rpmsg_taken(vring(vq), position, buffer, buffer ? *size : 0);
    return buffer;
}

IPCSCOPE_WRAP(void *, virtqueue_get_buffer, struct virtqueue *vq, uint32_t *size, uint16_t *index) {
    ipcscope_rpmsg_busy(true);
    const uint16_t position = vq->vq_used_cons_idx;
    return taken(vq, position, __real_virtqueue_get_buffer(vq, size, index), size);
}

IPCSCOPE_WRAP(void *, virtqueue_get_available_buffer, struct virtqueue *vq, uint16_t *index,
              uint32_t *size) {
    ipcscope_rpmsg_busy(true);
    const uint16_t position = vq->vq_available_idx;
    return taken(vq, position, __real_virtqueue_get_available_buffer(vq, index, size), size);
}

IPCSCOPE_WRAP(void, virtqueue_kick, struct virtqueue *vq) {
    ipcscope_rpmsg_busy(true);
    ipcscope_rpmsg_kicking(vring(vq));
    __real_virtqueue_kick(vq);
    ipcscope_rpmsg_busy(false);
}
#endif
