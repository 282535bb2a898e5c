// Traces pico-sdk's queue_t, from SDK 1.2 on. Link with -Wl,@ipcscope_pico_queue.wrap.
//
// Only under a queue's lock is the order of its elements known, and the SDK takes that inside the
// functions to be wrapped. So the wrappers call a second compilation of the SDK's own queue.c, in
// which the macro that gives the lock back first says where the queue stands.
#include "ipcscope_hooks.h"

#if IPCSCOPE_ENABLED
#define queue_init_with_spinlock ipcscope_sdk_queue_init_with_spinlock
#define queue_free ipcscope_sdk_queue_free
#define queue_try_add ipcscope_sdk_queue_try_add
#define queue_try_remove ipcscope_sdk_queue_try_remove
#define queue_try_peek ipcscope_sdk_queue_try_peek
#define queue_add_blocking ipcscope_sdk_queue_add_blocking
#define queue_remove_blocking ipcscope_sdk_queue_remove_blocking
#define queue_peek_blocking ipcscope_sdk_queue_peek_blocking
#include "pico/util/queue.h"

#if defined(PICO_SDK_VERSION_MAJOR) && !defined(lock_internal_spin_unlock_with_notify)
#error "this shim needs pico-sdk 1.2 or later"
#endif

IPCSCOPE_SHIM(pico_queue);

// It expands the macro as the SDK, or an RTOS, defines it.
static void unlock(lock_core_t *lock, uint32_t interrupts) {
    const queue_t *queue = (const queue_t *)lock;
    ipcscope_pico_queue_moved(queue, get_core_num(), queue->wptr, queue->rptr);
    lock_internal_spin_unlock_with_notify(lock, interrupts);
}

#undef lock_internal_spin_unlock_with_notify
#define lock_internal_spin_unlock_with_notify unlock
// Beside the folder that holds pico/util/queue.h. No other library's queue.c has a path like it.
#include <../../pico_util/queue.c>

static bool inject(void *queue, const void *element) { return queue_try_add(queue, element); }

IPCSCOPE_REPLACE(void, queue_init_with_spinlock, queue_t *queue, uint size, uint count, uint lock) {
    queue_init_with_spinlock(queue, size, count, lock);
    ipcscope_pico_queue_made(queue, get_core_num(), queue->data, queue->element_size,
                             queue->element_count, inject);
}

IPCSCOPE_REPLACE(void, queue_free, queue_t *queue) {
    ipcscope_pico_queue_freed(queue);
    queue_free(queue);
}

IPCSCOPE_REPLACE(bool, queue_try_add, queue_t *queue, const void *element) {
    const bool is_added = queue_try_add(queue, element);
    if (!is_added) {
        ipcscope_pico_queue_full(queue);
    }
    return is_added;
}

IPCSCOPE_REPLACE(bool, queue_try_remove, queue_t *queue, void *element) {
    return queue_try_remove(queue, element);
}

IPCSCOPE_REPLACE(void, queue_add_blocking, queue_t *queue, const void *element) {
    if (!queue_try_add(queue, element)) {
        ipcscope_pico_queue_waiting(queue, true);
        queue_add_blocking(queue, element);
        ipcscope_pico_queue_waiting(queue, false);
    }
}

IPCSCOPE_REPLACE(void, queue_remove_blocking, queue_t *queue, void *element) {
    if (!queue_try_remove(queue, element)) {
        ipcscope_pico_queue_waiting(queue, true);
        queue_remove_blocking(queue, element);
        ipcscope_pico_queue_waiting(queue, false);
    }
}

IPCSCOPE_REPLACE(void, queue_peek_blocking, queue_t *queue, void *element) {
    if (!queue_try_peek(queue, element)) {
        ipcscope_pico_queue_waiting(queue, true);
        queue_peek_blocking(queue, element);
        ipcscope_pico_queue_waiting(queue, false);
    }
}
#endif
