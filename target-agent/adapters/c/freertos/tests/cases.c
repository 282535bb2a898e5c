/* The awkward uses of queues and buffers. No two messages of a channel are alike, and after each
 * get a mark says what the kernel really gave. Then it obeys the orders that the host injects. */
#include "FreeRTOS.h"
#include "message_buffer.h"
#include "semphr.h"
#include "task.h"
#include "an521.h"

IPCSCOPE_AGENT(1);

enum order { BEGIN, HAMMER, OVERFLOW_STACK, FAIL_ASSERTION, RUN_OUT, DEADLOCK };

static QueueHandle_t early, crowd, orders;
static MessageBufferHandle_t hammered;
static void (*volatile in_interrupt)(void);

static QueueHandle_t make(const char *name, UBaseType_t length) {
    QueueHandle_t queue = xQueueCreate(length, sizeof(uint32_t));
    IPCSCOPE_FREERTOS_TYPED(queue, name, uint32_t);
    return queue;
}

static void start(TaskFunction_t task, const char *name, void *argument, UBaseType_t priority) {
    xTaskCreate(task, name, configMINIMAL_STACK_SIZE, argument, priority, NULL);
}

static void send(QueueHandle_t queue, uint32_t value) { xQueueSend(queue, &value, 0); }
static void push(QueueHandle_t queue, uint32_t value) { xQueueSendToFront(queue, &value, 0); }
static void got(uint32_t value) { ipcscope_mark("got", value); }

static void take(QueueHandle_t queue, int count) {
    for (uint32_t value; count-- > 0 && xQueueReceive(queue, &value, portMAX_DELAY);) {
        got(value);
    }
}

void TIMER0_IRQHandler(void) {
    traceISR_ENTER();
    an521_clear_timer();
    /* As firmware that has followed the guide for bare metal does. */
    ipcscope_tick();
    if (in_interrupt != NULL) {
        in_interrupt();
    }
}

static void send_from_interrupt(void) {
    static uint32_t value = 300;
    /* How often it would be refused depends on the timers' phases, and could make a finding. */
    if (!xQueueIsQueueFullFromISR(crowd) && xQueueSendFromISR(crowd, &value, NULL) &&
        ++value == 320) {
        in_interrupt = NULL;
    }
}

static void sender(void *first) {
    for (uint32_t value = (uintptr_t)first; value < (uintptr_t)first + 20; value++) {
        xQueueSend(crowd, &value, portMAX_DELAY);
        vTaskDelay(value % 2);
    }
    vTaskDelete(NULL);
}

static void several_senders(void) {
    crowd = make("crowd", 3);
    /* Their stacks have no room for the agent, and the core traps at an overflow. */
    xTaskCreate(sender, "eager", 64, (void *)100, 3, NULL);
    xTaskCreate(sender, "patient", 64, (void *)200, 1, NULL);
    in_interrupt = send_from_interrupt;
    for (int round = 0; round < 10; round++) {
        vTaskDelay(1);
        take(crowd, 6);
    }
}

/* It goes round its storage. */
static void use_in_interrupt(void) {
    static uint32_t next = 1;
    uint32_t value = next++;
    xQueueSendFromISR(crowd, &value, NULL);
    value = next++;
    xQueueSendToFrontFromISR(crowd, &value, NULL);
    value = next++;
    xQueueSendFromISR(crowd, &value, NULL);
    xQueuePeekFromISR(crowd, &value);
    while (xQueueReceiveFromISR(crowd, &value, NULL)) {
        got(value);
    }
    if (next > 12) {
        in_interrupt = NULL;
    }
}

static void interrupt_forms(void) {
    crowd = make("in-interrupt", 4);
    in_interrupt = use_in_interrupt;
    while (in_interrupt != NULL) {
        vTaskDelay(1);
    }
}

static void to_the_front(void) {
    QueueHandle_t queue = make("front", 8);
    push(queue, 1);
    send(queue, 2);
    push(queue, 3);
    push(queue, 4);
    take(queue, 1);
    push(queue, 5);
    send(queue, 6);
    take(queue, 5);

    queue = make("deep", 8);
    for (uint32_t value = 1; value <= 8; value++) {
        push(queue, value);
    }
    for (uint32_t value; uxQueueMessagesWaiting(queue) > 5;) {
        xQueueReceive(queue, &value, 0);
    }
    take(queue, 5);
}

static void overwrite_and_peek(void) {
    QueueHandle_t queue = make("latest", 1);
    for (uint32_t value = 1, seen; value <= 24; value++) {
        xQueueOverwrite(queue, &value);
        xQueuePeek(queue, &seen, 0);
        take(queue, value == 1 || value == 3 || value == 23);
    }
}

static void reset_and_reuse(void) {
    QueueHandle_t queue = make("reset", 4);
    send(queue, 1);
    push(queue, 2);
    xQueueReset(queue);
    send(queue, 3);
    take(queue, 1);

    static StaticQueue_t place;
    static uint32_t storage[4];
    for (uint32_t life = 0; life < 2; life++) {
        queue = xQueueCreateStatic(4, sizeof(uint32_t), (uint8_t *)storage, &place);
        vQueueAddToRegistry(queue, life == 0 ? "first-life" : "second-life");
        IPCSCOPE_FREERTOS_TYPED(queue, NULL, uint32_t);
        send(queue, 10 * life + 1);
        send(queue, 10 * life + 2);
        take(queue, 1);
        vQueueDelete(queue);
    }
}

static void refusals(void) {
    QueueHandle_t queue = make("tight", 2);
    uint32_t value = 4;
    xQueueReceive(queue, &value, 2);
    send(queue, 1);
    send(queue, 2);
    send(queue, 3);
    xQueueSend(queue, &value, 2);
    take(queue, 2);
}

static void sets_and_semaphores(void) {
    QueueSetHandle_t set = xQueueCreateSet(4);
    QueueHandle_t member = make("member", 2);
    SemaphoreHandle_t signal = xSemaphoreCreateBinary(), mutex = xSemaphoreCreateMutex();
    IPCSCOPE_FREERTOS_TYPED(set, "set", uint32_t);
    vQueueAddToRegistry(mutex, "mutex");
    xQueueAddToSet(member, set);
    xQueueAddToSet(signal, set);
    send(member, 1);
    xSemaphoreGiveFromISR(signal, NULL);
    xSemaphoreGive(signal);
    send(member, 2);
    for (QueueSetMemberHandle_t ready; (ready = xQueueSelectFromSet(set, 0)) != NULL;) {
        got((uintptr_t)ready);
        xSemaphoreTake(mutex, portMAX_DELAY);
        ready == member ? take(member, 1) : (void)xSemaphoreTake(signal, 0);
        xSemaphoreGive(mutex);
    }
    xSemaphoreTake(signal, 1);
}

static void unnamed_and_ignored(void) {
    send(xQueueCreate(2, sizeof(uint32_t)), 1);
    xQueueCreate(2, sizeof(uint32_t));
    QueueHandle_t queue = xQueueCreate(2, sizeof(uint32_t));
    IPCSCOPE_FREERTOS_IGNORE(queue);
    send(queue, 1);
}

/* Writes of 5 bytes and reads of 3, until only part of each fits. A mark follows each read. */
static void partial_reads(void) {
    StreamBufferHandle_t stream = xStreamBufferCreate(16, 1);
    IPCSCOPE_FREERTOS_NAME(stream, "stream");
    uint8_t bytes[16] = {0};
    uint32_t total = 0;
    for (int round = 0; round < 20; round++) {
        if (round < 10) {
            xStreamBufferSend(stream, bytes, 5, 0);
        }
        total += xStreamBufferReceive(stream, bytes, round == 10 ? 16 : 3, round == 19);
        ipcscope_mark("read", total);
    }
}

static void message_buffer(void) {
    MessageBufferHandle_t buffer = xMessageBufferCreate(30);
    IPCSCOPE_FREERTOS_TYPED(buffer, "messages", uint32_t);
    uint32_t words[16] = {0};
    for (uint32_t value = 1; value <= 8; value++) {
        words[0] = value;
        xMessageBufferSend(buffer, words, 4 + value, 0);
        xMessageBufferReceive(buffer, words, 4, 0);
        xStreamBufferNextMessageLengthBytes(buffer);
        xMessageBufferReceiveFromISR(buffer, words, sizeof words, NULL);
        got(words[0]);
    }
    xMessageBufferSend(buffer, words, sizeof words, 0);
    xMessageBufferSendFromISR(buffer, words, 20, NULL);
    xMessageBufferSend(buffer, words, 20, 2);
    xMessageBufferReset(buffer);
    words[0] = 9;
    xMessageBufferSend(buffer, words, 4, 0);
    xMessageBufferReceive(buffer, words, sizeof words, 0);
    got(words[0]);
}

/* It is always writing, so ticks come in the middle of that. The host's messages are one word. */
static void hammer(void *unused) {
    (void)unused;
    for (uint32_t next = 0, injected = 0;; next++) {
        uint32_t words[64] = {[0] = next, [63] = ~next};
        xMessageBufferSend(hammered, words, sizeof words, 0);
        size_t len;
        while ((len = xMessageBufferReceive(hammered, words, sizeof words, 0)) == 4) {
            configASSERT(words[0] == 7);
            ipcscope_mark("injected", ++injected);
        }
        configASSERT(len == sizeof words && words[0] == next && words[63] == ~next);
    }
}

static void send_for_ever(void *queue) {
    while (xQueueSend(queue, &(uint32_t){0}, portMAX_DELAY)) {
    }
}

/* It reads the first of two queues once, and from then on only writes to the second. */
static void talk(void *argument) {
    const QueueHandle_t *queues = argument;
    xQueueReceive(queues[0], &(uint32_t){0}, 2);
    send_for_ever(queues[1]);
}

static void deadlock(void) {
    static QueueHandle_t queues[3];
    queues[0] = queues[2] = make("to-left", 2);
    queues[1] = make("to-right", 2);
    start(talk, "left", &queues[0], 2);
    start(talk, "right", &queues[1], 2);
}

static void obey(void *unused) {
    (void)unused;
    for (enum order order; xQueueReceive(orders, &order, portMAX_DELAY);) {
        configASSERT(order != FAIL_ASSERTION);
        if (order == HAMMER) {
            start(hammer, "hammer", NULL, 1);
        } else if (order == DEADLOCK) {
            deadlock();
        } else if (order == OVERFLOW_STACK) {
            /* What an overflow leaves on a core that has no stack limit. */
            TaskStatus_t status;
            vTaskGetInfo(NULL, &status, pdFALSE, eRunning);
            status.pxStackBase[0] = 0;
        }
        for (int count = 0; order == RUN_OUT && count < 32; count++) {
            xQueueCreate(2, 1);
        }
    }
}

static void wait_in_vain(void *queue) { take(queue, 1); }

static void direct(void *unused) {
    (void)unused;
    /* Tasks are recorded only while a host reads. */
    enum order begin;
    xQueueReceive(orders, &begin, portMAX_DELAY);
    an521_set_priority(AN521_TIMER_IRQ, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    an521_start_timer(1300);
    uint32_t value;
    xQueueReceive(early, &value, 0);
    send(early, 3);
    xQueueReceive(early, &value, 0);
    take(early, 1);

    several_senders();
    interrupt_forms();
    to_the_front();
    overwrite_and_peek();
    reset_and_reuse();
    refusals();
    sets_and_semaphores();
    unnamed_and_ignored();
    partial_reads();
    message_buffer();

    QueueHandle_t never = make("never", 2);
    start(wait_in_vain, "first", never, 3);
    start(wait_in_vain, "second", never, 3);
    TaskHandle_t leaver;
    xTaskCreate(wait_in_vain, "leaver", configMINIMAL_STACK_SIZE, never, 3, &leaver);
    vTaskDelete(leaver);
    xTaskCreate(wait_in_vain, "sleeper", configMINIMAL_STACK_SIZE, never, 1, &leaver);
    vTaskSuspend(leaver);
    start(send_for_ever, "stuck", make("unread", 2), 3);
    hammered = xMessageBufferCreate(1000);
    IPCSCOPE_FREERTOS_NAME(hammered, "hammered");
    start(obey, "obey", NULL, 3);
    vTaskSuspend(NULL);
}

int main(void) {
    early = make("early", 4);
    for (uint32_t passed = 0, value; passed < 10; passed++) {
        send(early, 0);
        xQueueReceive(early, &value, 0);
    }
    send(early, 1);
    send(early, 2);
    orders = xQueueCreate(2, sizeof(enum order));
    IPCSCOPE_FREERTOS_TYPED(orders, "orders", enum order);
    start(direct, "direct", NULL, 2);
    ipcscope_start_an521("cases");
    vTaskStartScheduler();
}
