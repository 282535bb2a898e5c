// A queue for one writer and one reader, which may be on different cores.
#ifndef RING_H
#define RING_H

#include <stdint.h>

enum { RING_SLOTS = 4 };

// A side moves its own count on once it has done with a slot.
#define RING(Item)                                                                                 \
    struct {                                                                                       \
        uint32_t written, read;                                                                    \
        Item slots[RING_SLOTS];                                                                    \
    }

#define RING_DEPTH(ring)                                                                           \
    (__atomic_load_n(&(ring)->written, __ATOMIC_ACQUIRE) -                                         \
     __atomic_load_n(&(ring)->read, __ATOMIC_ACQUIRE))
#define RING_BACK(ring) (&(ring)->slots[(ring)->written % RING_SLOTS])
#define RING_FRONT(ring) (&(ring)->slots[(ring)->read % RING_SLOTS])
#define RING_PUSH(ring) __atomic_store_n(&(ring)->written, (ring)->written + 1, __ATOMIC_RELEASE)
#define RING_POP(ring) __atomic_store_n(&(ring)->read, (ring)->read + 1, __ATOMIC_RELEASE)

#endif
