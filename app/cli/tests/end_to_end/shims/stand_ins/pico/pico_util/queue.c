// A stand-in for pico-sdk's file of this name.
#include "pico/util/queue.h"

enum step { ADD, REMOVE, PEEK };

void queue_init_with_spinlock(queue_t *queue, uint size, uint count, uint lock) {
    static uint8_t heap[512], *unused = heap;
    (void)lock;
    *queue = (queue_t){{false}, unused, 0, 0, (uint16_t)size, (uint16_t)count};
    unused += (count + 1) * size;
}

void queue_free(queue_t *queue) { queue->data = NULL; }

static bool attempt(queue_t *queue, enum step step, void *element) {
    const uint32_t interrupts = take_lock(&queue->core);
    uint16_t *index = step == ADD ? &queue->wptr : &queue->rptr;
    const uint16_t after = (uint16_t)((*index + 1) % (queue->element_count + 1));
    if (queue->rptr == (step == ADD ? after : queue->wptr)) {
        give_lock(&queue->core, interrupts);
        return false;
    }
    void *slot = queue->data + *index * queue->element_size;
    __builtin_memcpy(step == ADD ? slot : element, step == ADD ? element : slot,
                     queue->element_size);
    if (step != PEEK) {
        *index = after;
    }
    lock_internal_spin_unlock_with_notify(&queue->core, interrupts);
    return true;
}

static void insist(queue_t *queue, enum step step, void *element) {
    while (!attempt(queue, step, element)) {
        __wfe();
    }
}

bool queue_try_add(queue_t *queue, const void *it) { return attempt(queue, ADD, (void *)it); }
bool queue_try_remove(queue_t *queue, void *it) { return attempt(queue, REMOVE, it); }
bool queue_try_peek(queue_t *queue, void *it) { return attempt(queue, PEEK, it); }
void queue_add_blocking(queue_t *queue, const void *it) { insist(queue, ADD, (void *)it); }
void queue_remove_blocking(queue_t *queue, void *it) { insist(queue, REMOVE, it); }
void queue_peek_blocking(queue_t *queue, void *it) { insist(queue, PEEK, it); }
