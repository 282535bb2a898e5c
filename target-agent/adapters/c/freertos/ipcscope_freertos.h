/* Traces FreeRTOS's queues, buffers and tasks. Include this last in FreeRTOSConfig.h. */
#if !defined(IPCSCOPE_FREERTOS_H) && !defined(__ASSEMBLER__)
#define IPCSCOPE_FREERTOS_H

#include "ipcscope.h"

/* The bytes in which the hooks follow the queues and the buffers. */
#ifndef IPCSCOPE_FREERTOS_MEMORY
#define IPCSCOPE_FREERTOS_MEMORY 3072
#endif

/* Names a queue or a buffer, with a string that lasts. NULL keeps the name that it has. */
#define IPCSCOPE_FREERTOS_NAME(handle, name) IPCSCOPE_RTOS_LABEL_(handle, name, NULL, 0, NULL)

/* Also has its messages recorded, shown and injected as values of a type. */
#define IPCSCOPE_FREERTOS_TYPED(handle, name, ...)                                                 \
    IPCSCOPE_RTOS_LABEL_(handle, name, IPCSCOPE_TYPE(__VA_ARGS__), sizeof(__VA_ARGS__),            \
                         IPCSCOPE_HERE)

/* Leaves a queue or a buffer out of the trace. */
#define IPCSCOPE_FREERTOS_IGNORE(handle) IPCSCOPE_RTOS_TELL_(ipcscope_freertos_ignore, handle)

/* Says that no other image writes to a buffer that this one has made, so that the host may inject
 * into it before the firmware's first write. */
#define IPCSCOPE_FREERTOS_WRITER(handle)                                                           \
    IPCSCOPE_RTOS_TELL_(ipcscope_freertos_allow_injection, handle)

/* A definition for configASSERT, which records a trap and stops the core. */
#define IPCSCOPE_FREERTOS_ASSERT(condition)                                                        \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            portDISABLE_INTERRUPTS();                                                              \
            IPCSCOPE_PANIC("configASSERT failed");                                                 \
            for (;;) {                                                                             \
                __asm__ volatile("wfi");                                                           \
            }                                                                                      \
        }                                                                                          \
    } while (0)

/* For an SMP kernel: call this from a timer's interrupt on each core but the one that has the tick.
 */
#define IPCSCOPE_FREERTOS_TICK() IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_tick(false))

#if IPCSCOPE_ENABLED
#include "ipcscope_freertos_hooks.h"
#else
#define IPCSCOPE_RTOS_LOCKED_(...) ((void)0)
#endif

#define IPCSCOPE_RTOS_TELL_(hook, handle) IPCSCOPE_RTOS_LOCKED_(hook(IPCSCOPE_KEY(handle)))
#define IPCSCOPE_RTOS_LABEL_(handle, ...)                                                          \
    IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_name(IPCSCOPE_KEY(handle), __VA_ARGS__))

#endif
