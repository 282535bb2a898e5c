// A stand-in for RPMsg-Lite's file of this name.
#include "rpmsg_lite.h"

int32_t virtqueue_create(uint16_t id, const char *name, struct vring_alloc_info *ring,
                         vq_callback *callback, vq_notify *notify, struct virtqueue **made) {
    static struct virtqueue queues[2];
    (void)notify;
    *made = &queues[id];
    attach(*made, id, name, ring, callback);
    return VQUEUE_SUCCESS;
}

void virtqueue_free(struct virtqueue *vq) { (void)vq; }

int32_t virtqueue_add_buffer(struct virtqueue *vq, uint16_t index) {
    return give(vq->vq_ring.avail, index);
}

int32_t virtqueue_add_consumed_buffer(struct virtqueue *vq, uint16_t index, uint32_t size) {
    (void)size;
    return give(vq->vq_ring.used, index);
}

void *virtqueue_get_buffer(struct virtqueue *vq, uint32_t *size, uint16_t *index) {
    return take(vq, vq->vq_ring.used, &vq->vq_used_cons_idx, index, size);
}

void *virtqueue_get_available_buffer(struct virtqueue *vq, uint16_t *index, uint32_t *size) {
    return take(vq, vq->vq_ring.avail, &vq->vq_available_idx, index, size);
}

// The other side polls.
void virtqueue_kick(struct virtqueue *vq) { (void)vq; }
