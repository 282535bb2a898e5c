// A stand-in for pico-sdk's header.
#ifndef STAND_IN_PICO_QUEUE_H
#define STAND_IN_PICO_QUEUE_H

#include "pico/multicore.h"

typedef unsigned uint;

typedef struct {
    bool is_taken;
} lock_core_t;

typedef struct {
    lock_core_t core;
    uint8_t *data;
    uint16_t wptr, rptr, element_size, element_count;
} queue_t;

static inline uint32_t take_lock(lock_core_t *lock) {
    uint32_t interrupts;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(interrupts)::"memory");
    while (__atomic_test_and_set(&lock->is_taken, __ATOMIC_ACQUIRE)) {
        __asm__ volatile("yield");
    }
    return interrupts;
}

static inline void give_lock(lock_core_t *lock, uint32_t interrupts) {
    __atomic_clear(&lock->is_taken, __ATOMIC_RELEASE);
    __asm__ volatile("msr primask, %0" ::"r"(interrupts) : "memory");
}

#define lock_internal_spin_unlock_with_notify(lock, interrupts) give_lock(lock, interrupts)

void queue_init_with_spinlock(queue_t *queue, uint size, uint count, uint lock);
void queue_free(queue_t *queue);
bool queue_try_add(queue_t *queue, const void *element);
bool queue_try_remove(queue_t *queue, void *element);
bool queue_try_peek(queue_t *queue, void *element);
void queue_add_blocking(queue_t *queue, const void *element);
void queue_remove_blocking(queue_t *queue, void *element);
void queue_peek_blocking(queue_t *queue, void *element);

static inline void queue_init(queue_t *queue, uint size, uint count) {
    queue_init_with_spinlock(queue, size, count, 0);
}

#endif
