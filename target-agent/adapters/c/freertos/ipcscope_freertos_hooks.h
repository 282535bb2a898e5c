/* The kernel's side of ipcscope_freertos.h. Each macro expands inside one of the kernel's files,
 * where its private types are known. */
#ifndef IPCSCOPE_FREERTOS_HOOKS_H
#define IPCSCOPE_FREERTOS_HOOKS_H

#if defined(traceQUEUE_CREATE) || defined(traceQUEUE_DELETE) ||                                    \
    defined(traceQUEUE_REGISTRY_ADD) || defined(traceQUEUE_SEND) ||                                \
    defined(traceQUEUE_SEND_FAILED) || defined(traceQUEUE_SEND_FROM_ISR_FAILED) ||                 \
    defined(traceQUEUE_RECEIVE) || defined(traceQUEUE_RECEIVE_FROM_ISR) ||                         \
    defined(traceBLOCKING_ON_QUEUE_SEND) || defined(traceBLOCKING_ON_QUEUE_RECEIVE) ||             \
    defined(traceBLOCKING_ON_QUEUE_PEEK) || defined(traceRETURN_xQueueGenericReset) ||             \
    defined(traceSTREAM_BUFFER_CREATE) || defined(traceSTREAM_BUFFER_DELETE) ||                    \
    defined(traceSTREAM_BUFFER_RESET) || defined(traceSTREAM_BUFFER_RESET_FROM_ISR) ||             \
    defined(traceSTREAM_BUFFER_SEND) || defined(traceSTREAM_BUFFER_RECEIVE) ||                     \
    defined(traceBLOCKING_ON_STREAM_BUFFER_SEND) ||                                                \
    defined(traceBLOCKING_ON_STREAM_BUFFER_RECEIVE) || defined(traceTASK_CREATE) ||                \
    defined(traceTASK_DELETE) || defined(traceTASK_SUSPEND) || defined(traceTASK_NOTIFY_WAIT) ||   \
    defined(traceTASK_SWITCHED_OUT) || defined(traceTASK_SWITCHED_IN) ||                           \
    defined(traceTASK_INCREMENT_TICK) || defined(traceMOVED_TASK_TO_READY_STATE) ||                \
    defined(traceISR_ENTER)
#error                                                                                             \
    "ipcscope_freertos.h: another tracer has defined FreeRTOS's trace macros, and each can have one definition. Remove that tracer's header from FreeRTOSConfig.h, or set IPCSCOPE_ENABLED to 0."
#endif
#if !defined(configMAX_PRIORITIES) || defined(PORTABLE_H)
#error "ipcscope_freertos.h belongs at the end of FreeRTOSConfig.h. Elsewhere, include FreeRTOS.h."
#endif
#if defined(configUSE_CO_ROUTINES) && configUSE_CO_ROUTINES
#error                                                                                             \
    "ipcscope_freertos.h: co-routines take messages with no trace macro. Set configUSE_CO_ROUTINES to 0."
#endif
#if defined(configNUM_CORES) && !defined(configNUMBER_OF_CORES) && configNUM_CORES > 1
#error "ipcscope_freertos.h: SMP needs FreeRTOS 11 or later, and its configNUMBER_OF_CORES."
#endif

/* This gives each of the kernel's objects a word for a tracer. */
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    ipcscope_key_t key;
    void *word;
    const char *name;
    uint32_t priority;
} ipcscope_freertos_task_t;

typedef void (*ipcscope_freertos_send_t)(void);
struct tskTaskControlBlock;
struct QueueDefinition;
struct StreamBufferDef_t;

__attribute__((common)) uint32_t ipcscope_freertos_memory[(IPCSCOPE_FREERTOS_MEMORY) / 4];

void ipcscope_freertos_set_up(void *memory, size_t size, bool is_smp);
void ipcscope_freertos_tick(bool is_scheduler_suspended);
void ipcscope_freertos_name(ipcscope_key_t key, const char *name, const void *type, uint32_t size,
                            ipcscope_where_t where);
void ipcscope_freertos_allow_injection(ipcscope_key_t key);
void ipcscope_freertos_ignore(ipcscope_key_t key);
void ipcscope_freertos_delete(ipcscope_key_t key);
void ipcscope_freertos_wait(void *channel, bool is_for_room, bool is_endless);

void *ipcscope_freertos_queue_create(ipcscope_key_t key, uint32_t capacity, uint32_t item_size,
                                     const volatile void *waiting, ipcscope_freertos_send_t send);
void ipcscope_freertos_queue_put(void *channel, const void *item, long position);
void ipcscope_freertos_queue_get(void *channel, const void *item);
void ipcscope_freertos_queue_full(void *channel);
void ipcscope_freertos_queue_reset(void *channel);

void ipcscope_freertos_buffer_create(ipcscope_key_t key, uint8_t prefix,
                                     ipcscope_freertos_send_t send, bool is_private);
void *ipcscope_freertos_buffer(ipcscope_key_t key, uint8_t prefix, ipcscope_freertos_send_t send);
size_t ipcscope_freertos_buffer_write(void *channel, const void *data, size_t len, size_t space);
void ipcscope_freertos_buffer_written(void);
void ipcscope_freertos_buffer_read(void *channel, size_t room, size_t available);
void ipcscope_freertos_buffer_reset(void *channel);

void ipcscope_freertos_task_create(const ipcscope_freertos_task_t *task, const char *idle_name,
                                   size_t longest_name);
void ipcscope_freertos_task_ready(const ipcscope_freertos_task_t *task);
void ipcscope_freertos_task_suspend(const ipcscope_freertos_task_t *task);
void ipcscope_freertos_task_delete(const ipcscope_freertos_task_t *task, size_t core);
void ipcscope_freertos_task_carries_on(void);
void ipcscope_freertos_switch_out(bool is_still_ready, size_t core);
void ipcscope_freertos_switch_in(const ipcscope_freertos_task_t *task, size_t core);
void ipcscope_freertos_stack_overflow(struct tskTaskControlBlock *task, char *name);
bool ipcscope_freertos_isr_enter(const char *name);
void ipcscope_freertos_isr_exit(const bool *is_traced);

/* The hooks keep addresses in those words. Only GCC's UBaseType_t is the same in every port. */
#ifndef __clang__
#define IPCSCOPE_RTOS_TAKEN_                                                                       \
    __attribute__((                                                                                \
        error("ipcscope uses this number. Remove the call, or set IPCSCOPE_ENABLED to 0.")))
IPCSCOPE_RTOS_TAKEN_ void vTaskSetTaskNumber(struct tskTaskControlBlock *, unsigned long);
IPCSCOPE_RTOS_TAKEN_ void vQueueSetQueueNumber(struct QueueDefinition *, unsigned long);
IPCSCOPE_RTOS_TAKEN_ void vStreamBufferSetStreamBufferNumber(struct StreamBufferDef_t *,
                                                             unsigned long);
#endif

#ifdef __cplusplus
}
#endif

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
#define IPCSCOPE_RTOS_IS_SMP_ true
#define IPCSCOPE_RTOS_CORE_ ((size_t)portGET_CORE_ID())
#define IPCSCOPE_RTOS_RUNNING_ pxCurrentTCBs[IPCSCOPE_RTOS_CORE_]
#define IPCSCOPE_RTOS_LOCK_ portENTER_CRITICAL_FROM_ISR
#define IPCSCOPE_RTOS_UNLOCK_ portEXIT_CRITICAL_FROM_ISR
#else
#define IPCSCOPE_RTOS_IS_SMP_ false
#define IPCSCOPE_RTOS_CORE_ 0
#define IPCSCOPE_RTOS_RUNNING_ pxCurrentTCB
#define IPCSCOPE_RTOS_LOCK_ portSET_INTERRUPT_MASK_FROM_ISR
#define IPCSCOPE_RTOS_UNLOCK_ portCLEAR_INTERRUPT_MASK_FROM_ISR
#endif

/* The form for interrupts nests anywhere, and leaves them enabled before the scheduler starts. */
#define IPCSCOPE_RTOS_LOCKED_(...)                                                                 \
    do {                                                                                           \
        UBaseType_t ipcscope_mask = IPCSCOPE_RTOS_LOCK_();                                         \
        __VA_ARGS__;                                                                               \
        IPCSCOPE_RTOS_UNLOCK_(ipcscope_mask);                                                      \
    } while (0)

#define IPCSCOPE_RTOS_SET_UP_()                                                                    \
    ipcscope_freertos_set_up(ipcscope_freertos_memory, sizeof ipcscope_freertos_memory,            \
                             IPCSCOPE_RTOS_IS_SMP_)

/* The trace macros for a send lack its bytes, or come after another core can see them. So three of
 * the kernel's private functions are renamed where they are declared, which is where their first
 * argument starts with a type, and each call to them goes through `call`. */
#define IPCSCOPE_RTOS_AROUND_(renamed, call, first, ...)                                           \
    IPCSCOPE_RTOS_SECOND_(IPCSCOPE_RTOS_STARTS_WITH_##first, call, ~)(renamed, first, __VA_ARGS__)
#define IPCSCOPE_RTOS_STARTS_WITH_Queue_t ~, IPCSCOPE_RTOS_DECLARE_,
#define IPCSCOPE_RTOS_STARTS_WITH_StreamBuffer_t ~, IPCSCOPE_RTOS_DECLARE_,
#define IPCSCOPE_RTOS_DECLARE_(renamed, ...) renamed(__VA_ARGS__)
#define IPCSCOPE_RTOS_SECOND_(...) IPCSCOPE_RTOS_SECOND_OF_(__VA_ARGS__)
#define IPCSCOPE_RTOS_SECOND_OF_(first, second, ...) second
#define IPCSCOPE_RTOS_FIRST_(first, ...) first

/* Fails to compile on a kernel that no longer has such a function. */
#define IPCSCOPE_RTOS_NEEDS_(renamed) ((void)sizeof(&renamed))

/* A tracer that comes after this header may replace its macros without a warning. */
#define IPCSCOPE_RTOS_TEXT_(...) #__VA_ARGS__
#define IPCSCOPE_RTOS_LENGTH_(...) sizeof IPCSCOPE_RTOS_TEXT_(__VA_ARGS__)
#define IPCSCOPE_RTOS_STILL_(now, ours)                                                            \
    IPCSCOPE_CHECK_(IPCSCOPE_RTOS_LENGTH_(now) == IPCSCOPE_RTOS_LENGTH_(ours),                     \
                    "ipcscope_freertos.h: another tracer has replaced its trace macros. Remove "   \
                    "that tracer from FreeRTOSConfig.h, or set IPCSCOPE_ENABLED to 0.")

/* Queues. A semaphore or a mutex is one whose items have no size, and it gets no channel. */

#define IPCSCOPE_RTOS_QUEUE_CREATE_(queue)                                                         \
    do {                                                                                           \
        (queue)->uxQueueNumber = 0;                                                                \
        if ((queue)->uxItemSize != 0) {                                                            \
            IPCSCOPE_RTOS_LOCKED_(IPCSCOPE_RTOS_SET_UP_();                                         \
                                  (queue)->uxQueueNumber =                                         \
                                      (uintptr_t)ipcscope_freertos_queue_create(                   \
                                          IPCSCOPE_KEY(queue), (queue)->uxLength,                  \
                                          (queue)->uxItemSize, &(queue)->uxMessagesWaiting,        \
                                          (ipcscope_freertos_send_t)xQueueGenericSendFromISR));    \
        }                                                                                          \
    } while (0)

#define IPCSCOPE_RTOS_WITH_(channel, ...)                                                          \
    do {                                                                                           \
        void *ipcscope_channel = (void *)(channel);                                                \
        if (ipcscope_channel != NULL) {                                                            \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

#define IPCSCOPE_RTOS_ON_QUEUE_(queue, ...)                                                        \
    IPCSCOPE_RTOS_WITH_((queue)->uxQueueNumber, IPCSCOPE_RTOS_LOCKED_(__VA_ARGS__))

#define IPCSCOPE_RTOS_PUT_(copy, queue, item, position)                                            \
    __extension__({                                                                                \
        IPCSCOPE_RTOS_STILL_(traceQUEUE_CREATE(q), IPCSCOPE_RTOS_QUEUE_CREATE_(q));                \
        IPCSCOPE_RTOS_STILL_(traceTASK_CREATE(t), IPCSCOPE_RTOS_TASK_CREATE_(t));                  \
        IPCSCOPE_RTOS_STILL_(traceTASK_SWITCHED_IN(), IPCSCOPE_RTOS_SWITCHED_IN_());               \
        IPCSCOPE_RTOS_WITH_((queue)->uxQueueNumber,                                                \
                            ipcscope_freertos_queue_put(ipcscope_channel, item, position));        \
        copy(queue, item, position);                                                               \
    })

#define IPCSCOPE_RTOS_GET_(queue, item)                                                            \
    IPCSCOPE_RTOS_WITH_((queue)->uxQueueNumber, ipcscope_freertos_queue_get(ipcscope_channel, item))

#define prvCopyDataToQueue(...)                                                                    \
    IPCSCOPE_RTOS_AROUND_(prvCopyDataToQueue_traced, IPCSCOPE_RTOS_PUT_, __VA_ARGS__)
#define traceQUEUE_SEND(queue) IPCSCOPE_RTOS_NEEDS_(prvCopyDataToQueue_traced)
#define traceQUEUE_CREATE(queue) IPCSCOPE_RTOS_QUEUE_CREATE_(queue)
#define traceQUEUE_DELETE(queue)                                                                   \
    IPCSCOPE_RTOS_LOCKED_((queue)->uxQueueNumber = 0; ipcscope_freertos_delete(IPCSCOPE_KEY(queue)))
#define traceQUEUE_REGISTRY_ADD(queue, name) IPCSCOPE_FREERTOS_NAME(queue, name)
#define traceQUEUE_SEND_FAILED(queue)                                                              \
    IPCSCOPE_RTOS_ON_QUEUE_(queue, ipcscope_freertos_queue_full(ipcscope_channel))
#define traceQUEUE_SEND_FROM_ISR_FAILED(queue) traceQUEUE_SEND_FAILED(queue)
/* Each function that blocks has its timeout under this name. */
#define IPCSCOPE_RTOS_WAIT_(is_for_room)                                                           \
    ipcscope_freertos_wait(ipcscope_channel, is_for_room, xTicksToWait == portMAX_DELAY)
#define traceBLOCKING_ON_QUEUE_SEND(queue) IPCSCOPE_RTOS_ON_QUEUE_(queue, IPCSCOPE_RTOS_WAIT_(true))
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue)                                                      \
    IPCSCOPE_RTOS_ON_QUEUE_(queue, IPCSCOPE_RTOS_WAIT_(false))
#define traceBLOCKING_ON_QUEUE_PEEK(queue) traceBLOCKING_ON_QUEUE_RECEIVE(queue)

/* The first comes after the kernel has moved on to the item, and the second before. */
#define traceQUEUE_RECEIVE(queue) IPCSCOPE_RTOS_GET_(queue, (queue)->u.xQueue.pcReadFrom)
#define traceQUEUE_RECEIVE_FROM_ISR(queue)                                                         \
    IPCSCOPE_RTOS_GET_(queue, (queue)->u.xQueue.pcReadFrom + (queue)->uxItemSize <                 \
                                      (queue)->u.xQueue.pcTail                                     \
                                  ? (queue)->u.xQueue.pcReadFrom + (queue)->uxItemSize             \
                                  : (queue)->pcHead)

/* A new queue is reset before it has its word. */
#define traceRETURN_xQueueGenericReset(result)                                                     \
    IPCSCOPE_RTOS_WITH_(xNewQueue || (result) != pdPASS ? 0 : pxQueue->uxQueueNumber,              \
                        IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_queue_reset(ipcscope_channel)))

/* Stream buffers and message buffers. */

/* An injection is a send from an interrupt. If only sends from tasks have been taught to wake a
 * reader on another core, it would have this kernel wake a task of the other. */
#if IPCSCOPE_RTOS_IS_SMP_ || (defined(sbSEND_COMPLETED) && !defined(sbSEND_COMPLETE_FROM_ISR))
#define IPCSCOPE_RTOS_SEND_ NULL
#else
#define IPCSCOPE_RTOS_SEND_ ((ipcscope_freertos_send_t)xStreamBufferSendFromISR)
#endif

/* A buffer on the heap is this image's alone, unless the firmware wakes readers in a way of its
 * own. */
#if defined(sbSEND_COMPLETED) || defined(sbRECEIVE_COMPLETED) ||                                   \
    (defined(configUSE_SB_COMPLETED_CALLBACK) && configUSE_SB_COMPLETED_CALLBACK)
#define IPCSCOPE_RTOS_IS_PRIVATE_(buffer) false
#else
#define IPCSCOPE_RTOS_IS_PRIVATE_(buffer)                                                          \
    (((buffer)->ucFlags & sbFLAGS_IS_STATICALLY_ALLOCATED) == 0)
#endif

#define IPCSCOPE_RTOS_BUFFER_(buffer)                                                              \
    (IPCSCOPE_RTOS_SET_UP_(),                                                                      \
     ipcscope_freertos_buffer(IPCSCOPE_KEY(buffer), sbBYTES_TO_STORE_MESSAGE_LENGTH,               \
                              IPCSCOPE_RTOS_SEND_))

#define IPCSCOPE_RTOS_ON_BUFFER_(buffer, ...)                                                      \
    IPCSCOPE_RTOS_LOCKED_(IPCSCOPE_RTOS_WITH_(IPCSCOPE_RTOS_BUFFER_(buffer), __VA_ARGS__))

#define IPCSCOPE_RTOS_WRITE_(write, buffer, data, len, space, needed)                              \
    __extension__({                                                                                \
        IPCSCOPE_CHECK_(offsetof(StreamBuffer_t, xTail) == 0 &&                                    \
                            offsetof(StreamBuffer_t, xHead) == 4 &&                                \
                            offsetof(StreamBuffer_t, xLength) == 8 &&                              \
                            offsetof(StreamBuffer_t, pucBuffer) == 24 &&                           \
                            offsetof(StreamBuffer_t, ucFlags) == 28 &&                             \
                            offsetof(StreamBuffer_t, uxStreamBufferNumber) == 32,                  \
                        "ipcscope_freertos.h does not know this kernel's stream buffers");         \
        size_t ipcscope_bytes;                                                                     \
        IPCSCOPE_RTOS_LOCKED_(ipcscope_bytes = ipcscope_freertos_buffer_write(                     \
                                  IPCSCOPE_RTOS_BUFFER_(buffer), data, len, space));               \
        ipcscope_bytes = write(buffer, data, len, ipcscope_bytes, needed);                         \
        IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_buffer_written());                                 \
        ipcscope_bytes;                                                                            \
    })

/* Older kernels have an argument after the bytes that are available. */
#define IPCSCOPE_RTOS_READ_(read, buffer, data, room, ...)                                         \
    __extension__({                                                                                \
        IPCSCOPE_RTOS_ON_BUFFER_(                                                                  \
            buffer, ipcscope_freertos_buffer_read(ipcscope_channel, room,                          \
                                                  IPCSCOPE_RTOS_FIRST_(__VA_ARGS__, ~)));          \
        read(buffer, data, room, __VA_ARGS__);                                                     \
    })

#define prvWriteMessageToBuffer(...)                                                               \
    IPCSCOPE_RTOS_AROUND_(prvWriteMessageToBuffer_traced, IPCSCOPE_RTOS_WRITE_, __VA_ARGS__)
#define prvReadMessageFromBuffer(...)                                                              \
    IPCSCOPE_RTOS_AROUND_(prvReadMessageFromBuffer_traced, IPCSCOPE_RTOS_READ_, __VA_ARGS__)
#define traceSTREAM_BUFFER_SEND(buffer, len) IPCSCOPE_RTOS_NEEDS_(prvWriteMessageToBuffer_traced)
#define traceSTREAM_BUFFER_RECEIVE(buffer, len)                                                    \
    IPCSCOPE_RTOS_NEEDS_(prvReadMessageFromBuffer_traced)
#define traceSTREAM_BUFFER_CREATE(buffer, kind)                                                    \
    IPCSCOPE_RTOS_LOCKED_(IPCSCOPE_RTOS_SET_UP_(); ipcscope_freertos_buffer_create(                \
                              IPCSCOPE_KEY(buffer), sbBYTES_TO_STORE_MESSAGE_LENGTH,               \
                              IPCSCOPE_RTOS_SEND_, IPCSCOPE_RTOS_IS_PRIVATE_(buffer)))
#define traceSTREAM_BUFFER_DELETE(buffer) IPCSCOPE_RTOS_TELL_(ipcscope_freertos_delete, buffer)
#define traceSTREAM_BUFFER_RESET(buffer)                                                           \
    IPCSCOPE_RTOS_ON_BUFFER_(buffer, ipcscope_freertos_buffer_reset(ipcscope_channel))
#define traceSTREAM_BUFFER_RESET_FROM_ISR(buffer) traceSTREAM_BUFFER_RESET(buffer)
#define traceBLOCKING_ON_STREAM_BUFFER_SEND(buffer)                                                \
    IPCSCOPE_RTOS_ON_BUFFER_(buffer, IPCSCOPE_RTOS_WAIT_(true))
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(buffer)                                             \
    IPCSCOPE_RTOS_ON_BUFFER_(buffer, IPCSCOPE_RTOS_WAIT_(false))

/* Tasks. Only the hook for a ready task is ever called outside a critical section. */

#define IPCSCOPE_RTOS_TASK_(task)                                                                  \
    (&(ipcscope_freertos_task_t){IPCSCOPE_KEY(task), &(task)->uxTaskNumber, (task)->pcTaskName,    \
                                 (task)->uxPriority})

#define IPCSCOPE_RTOS_TASK_CREATE_(task)                                                           \
    (IPCSCOPE_RTOS_SET_UP_(),                                                                      \
     ipcscope_freertos_task_create(IPCSCOPE_RTOS_TASK_(task), configIDLE_TASK_NAME,                \
                                   configMAX_TASK_NAME_LEN - 1))

#define IPCSCOPE_RTOS_SWITCHED_IN_()                                                               \
    ipcscope_freertos_switch_in(IPCSCOPE_RTOS_TASK_(IPCSCOPE_RTOS_RUNNING_), IPCSCOPE_RTOS_CORE_)

/* The kernel's own check, which it is about to make, with the trap in place of the firmware's hook.
 */
/* clang-format off */
#define IPCSCOPE_RTOS_CHECK_STACK_()                                                               \
    do {                                                                                           \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")              \
        __attribute__((unused)) void (*const vApplicationStackOverflowHook)(TaskHandle_t, char *) = \
            ipcscope_freertos_stack_overflow;                                                      \
        _Pragma("GCC diagnostic pop")                                                              \
        taskCHECK_FOR_STACK_OVERFLOW();                                                            \
    } while (0)
/* clang-format on */

#define traceTASK_SWITCHED_OUT()                                                                   \
    do {                                                                                           \
        const TCB_t *ipcscope_task = IPCSCOPE_RTOS_RUNNING_;                                       \
        IPCSCOPE_RTOS_CHECK_STACK_();                                                              \
        ipcscope_freertos_switch_out(                                                              \
            listIS_CONTAINED_WITHIN(&pxReadyTasksLists[ipcscope_task->uxPriority],                 \
                                    &ipcscope_task->xStateListItem),                               \
            IPCSCOPE_RTOS_CORE_);                                                                  \
    } while (0)

#define traceTASK_SWITCHED_IN() IPCSCOPE_RTOS_SWITCHED_IN_()
#define traceTASK_CREATE(task) IPCSCOPE_RTOS_TASK_CREATE_(task)
#define traceTASK_DELETE(task)                                                                     \
    ipcscope_freertos_task_delete(IPCSCOPE_RTOS_TASK_(task), IPCSCOPE_RTOS_CORE_)
#define traceTASK_SUSPEND(task) ipcscope_freertos_task_suspend(IPCSCOPE_RTOS_TASK_(task))
#define traceTASK_NOTIFY_WAIT(...) ipcscope_freertos_task_carries_on()
#define traceMOVED_TASK_TO_READY_STATE(task)                                                       \
    IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_task_ready(IPCSCOPE_RTOS_TASK_(task)))
#define traceTASK_INCREMENT_TICK(count)                                                            \
    IPCSCOPE_RTOS_LOCKED_(ipcscope_freertos_tick(uxSchedulerSuspended != 0))

/* Interrupts. A handler ends with its scope, as traceISR_EXIT is left out on many a path. */

#define traceISR_ENTER()                                                                           \
    __attribute__((cleanup(ipcscope_freertos_isr_exit), unused)) const bool ipcscope_is_traced =   \
        ipcscope_freertos_isr_enter(__func__)
#ifndef traceISR_EXIT
#define traceISR_EXIT()
#endif

#endif
