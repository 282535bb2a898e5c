// A stand-in for OpenAMP's file of this name.
#include <openamp/rpmsg_virtio.h>

int virtqueue_create(struct virtio_device *device, unsigned short index, const char *name,
                     struct vring_alloc_info *ring, void (*callback)(struct virtqueue *),
                     void (*notify)(struct virtqueue *), struct virtqueue *vq) {
    (void)device, (void)notify;
    attach(vq, index, name, ring, callback);
    return VQUEUE_SUCCESS;
}

int virtqueue_add_buffer(struct virtqueue *vq, struct virtqueue_buf *buffers, int readable,
                         int writable, void *cookie) {
    (void)readable, (void)writable, (void)cookie;
    return give(vq->vq_ring.avail, (uint16_t)((struct message *)buffers->buf)->reserved);
}

int virtqueue_add_consumed_buffer(struct virtqueue *vq, uint16_t index, uint32_t size) {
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
