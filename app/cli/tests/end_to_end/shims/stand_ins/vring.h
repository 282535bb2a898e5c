// What the stand-ins for RPMsg-Lite and OpenAMP share, so that either can talk to the other.
#ifndef STAND_IN_VRING_H
#define STAND_IN_VRING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VQUEUE_SUCCESS = 0, ENTRIES = 4, ROOM = 112, NAME_SERVICE = 53 };

struct message {
    uint32_t source, destination, reserved;
    uint16_t len, flags;
    char payload[ROOM];
};

struct announcement {
    char name[32];
    uint32_t address, flags;
};

struct descriptor {
    uint32_t addr, len;
};

struct list {
    volatile uint16_t idx, descriptors[ENTRIES];
};

// Each descriptor keeps its buffer.
struct vring_alloc_info {
    struct descriptor desc[ENTRIES];
    struct list avail, used;
    struct message buffers[ENTRIES];
};

// The ring to the host, and then the ring to the remote.
#define RINGS ((struct vring_alloc_info *)0x80f00000)

struct virtqueue {
    const char *vq_name;
    uint16_t vq_queue_index, vq_nentries, vq_free_cnt, vq_used_cons_idx, vq_available_idx;
    struct {
        struct descriptor *desc;
        struct list *avail, *used;
    } vq_ring;
    void (*callback)(struct virtqueue *);
    void *priv, *shm_io;
};

static inline void attach(struct virtqueue *vq, uint16_t index, const char *name,
                          struct vring_alloc_info *ring, void (*callback)(struct virtqueue *)) {
    *vq = (struct virtqueue){.vq_name = name,
                             .vq_queue_index = index,
                             .vq_nentries = ENTRIES,
                             .vq_ring = {ring->desc, &ring->avail, &ring->used},
                             .callback = callback};
}

static inline int give(struct list *list, uint16_t descriptor) {
    list->descriptors[list->idx % ENTRIES] = descriptor;
    __sync_synchronize();
    list->idx++;
    return VQUEUE_SUCCESS;
}

static inline void *take(const struct virtqueue *vq, const struct list *list, uint16_t *cursor,
                         uint16_t *descriptor, uint32_t *size) {
    if (*cursor == list->idx) {
        return NULL;
    }
    __sync_synchronize();
    *descriptor = list->descriptors[(*cursor)++ % ENTRIES];
    *size = sizeof(struct message);
    return (void *)vq->vq_ring.desc[*descriptor].addr;
}

// The host hands each empty buffer to the side that will fill it.
static inline void furnish(void) {
    for (uint16_t i = 0; i < 2 * ENTRIES; i++) {
        struct vring_alloc_info *ring = &RINGS[i / ENTRIES];
        ring->desc[i % ENTRIES] =
            (struct descriptor){(uint32_t)&ring->buffers[i % ENTRIES], sizeof(struct message)};
        give(i < ENTRIES ? &ring->avail : &ring->used, i % ENTRIES);
    }
}

static inline struct message *message_of(const void *payload) {
    return (struct message *)((uintptr_t)payload - offsetof(struct message, payload));
}

#endif
