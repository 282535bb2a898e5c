// Stand-ins for the private state of RPMsg-Lite, OpenAMP and icmsg. They have the libraries' names
// for structs and fields, and their rings' layouts, and play both sides of each link.
#include "links.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { ENTRIES = 4, DEVICE_WRITES = 2 };

struct buffer {
    uint32_t source, destination, reserved;
    uint16_t len, flags;
    uint8_t payload[48];
};

struct descriptor {
    struct buffer *buffer;
    uint32_t high, len;
    uint16_t flags, next;
};

struct available {
    uint16_t flags, idx, ring[ENTRIES];
};

struct used {
    uint16_t flags, idx;
    struct {
        uint32_t id, len;
    } ring[ENTRIES];
};

struct shared {
    struct {
        struct descriptor desc[ENTRIES];
        struct available avail;
        _Alignas(16) struct used used;
    } vrings[2];
    struct buffer buffers[2][ENTRIES];
};

struct virtqueue {
    struct {
        struct descriptor *desc;
        struct available *avail;
        struct used *used;
    } vq_ring;
    uint16_t vq_queue_index, vq_nentries, vq_used_cons_idx, vq_available_idx;
    void *priv;
};

struct rpmsg_lite_instance {
    struct virtqueue *rvq, *tvq;
};

struct rpmsg_device {
    bool support_ns;
};

struct rpmsg_virtio_device {
    struct rpmsg_device rdev;
    struct virtqueue *rvq, *svq;
};

// Each side is reached in another way.
struct isr_info {
    void *data;
} isr_table[2];
struct rpmsg_lite_instance *remote;
struct {
    struct rpmsg_device *rdev;
} endpoint;

static struct shared lite, openamp;

static struct virtqueue *virtqueue(struct shared *shared, uint16_t index, void *owner) {
    struct virtqueue *made = calloc(1, sizeof *made);
    if (made) {
        *made = (struct virtqueue){.vq_queue_index = index, .vq_nentries = ENTRIES, .priv = owner};
        made->vq_ring.desc = shared->vrings[index].desc;
        made->vq_ring.avail = &shared->vrings[index].avail;
        made->vq_ring.used = &shared->vrings[index].used;
    }
    return made;
}

static void offer(struct virtqueue *vq, uint16_t index) {
    vq->vq_ring.avail->ring[vq->vq_ring.avail->idx++ % ENTRIES] = index;
}

static void give_back(struct virtqueue *vq, uint16_t index) {
    uint16_t slot = vq->vq_ring.used->idx++ % ENTRIES;
    vq->vq_ring.used->ring[slot].id = index;
    vq->vq_ring.used->ring[slot].len = sizeof(struct buffer);
}

static void furnish(struct shared *shared, struct virtqueue *vq) {
    for (uint16_t i = 0; i < ENTRIES; i++) {
        struct buffer *buffer = &shared->buffers[vq->vq_queue_index][i];
        *buffer = (struct buffer){.source = 1, .destination = 2, .len = 1, .payload = {i}};
        vq->vq_ring.desc[i] = (struct descriptor){buffer, 0, sizeof *buffer, DEVICE_WRITES, 0};
        (vq->vq_queue_index == 0 ? offer : give_back)(vq, i);
    }
}

// The master never hears of three messages. The remote takes all four of its own, and keeps them.
static void start_rpmsg_lite(void) {
    struct rpmsg_lite_instance *master = calloc(2, sizeof *master);
    if (!master) {
        return;
    }
    remote = master + 1;
    isr_table[0].data = master->rvq = virtqueue(&lite, 0, master);
    isr_table[1].data = master->tvq = virtqueue(&lite, 1, master);
    remote->tvq = virtqueue(&lite, 0, remote);
    remote->rvq = virtqueue(&lite, 1, remote);
    furnish(&lite, master->rvq);
    furnish(&lite, master->tvq);
    for (uint16_t i = 0; i < 3; i++) {
        give_back(remote->tvq, remote->tvq->vq_available_idx++);
    }
    for (uint16_t i = 0; i < ENTRIES; i++) {
        offer(master->tvq, master->tvq->vq_used_cons_idx++);
        remote->rvq->vq_available_idx++;
    }
}

// The host holds one message, as it may.
static void start_openamp(void) {
    struct rpmsg_virtio_device *host = calloc(1, sizeof *host);
    if (!host) {
        return;
    }
    endpoint.rdev = &host->rdev;
    host->rvq = virtqueue(&openamp, 0, NULL);
    host->svq = virtqueue(&openamp, 1, NULL);
    furnish(&openamp, host->rvq);
    give_back(host->rvq, host->rvq->vq_used_cons_idx++);
    openamp.buffers[0][0].reserved = 1 << 16;
}

struct packets {
    volatile uint32_t read, write;
    uint8_t data[256];
};

struct pbuf_cfg {
    volatile uint32_t *rd_idx_loc, *wr_idx_loc;
    uint32_t len;
    uint8_t *data_loc;
};

struct pbuf {
    const struct pbuf_cfg *cfg;
    struct {
        volatile uint32_t wr_idx, rd_idx;
    } data;
};

struct icmsg_data_t {
    struct pbuf *tx_pb, *rx_pb;
};

static struct packets rings[4];
#define CONFIG(n)                                                                                  \
    { &rings[n].read, &rings[n].write, sizeof rings[n].data, rings[n].data }
static const struct pbuf_cfg configs[] = {CONFIG(0), CONFIG(1), CONFIG(2), CONFIG(3)};
static struct pbuf pbufs[] = {
    {.cfg = &configs[0]}, {.cfg = &configs[1]}, {.cfg = &configs[2]}, {.cfg = &configs[3]}};
struct icmsg_data_t radio = {&pbufs[0], &pbufs[1]}, polled = {&pbufs[2], &pbufs[3]};

// Each packet has one byte, and so takes eight.
static void send(struct packets *ring) {
    ring->data[ring->write + 1] = 1;
    ring->data[ring->write + 4] = 'x';
    __sync_synchronize();
    ring->write = (ring->write + 8) % sizeof ring->data;
}

void links_poll(void) {
    send(&rings[3]);
    rings[3].read = polled.rx_pb->data.rd_idx = (rings[3].read + 8) % sizeof rings[3].data;
}

void links_start(void) {
    start_rpmsg_lite();
    start_openamp();
    // The radio's peer has cleared one ring, and sent a packet that is never read in the other.
    radio.tx_pb->data.wr_idx = 24;
    send(&rings[1]);
    send(&rings[3]);
}
