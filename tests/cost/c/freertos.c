// The FreeRTOS kernel's queue, message buffer and scheduler. One task plays both ends.
#include "FreeRTOS.h"
#include "message_buffer.h"
#include "queue.h"
#include "task.h"

#include "bench.h"

static QueueHandle_t queue;
static MessageBufferHandle_t buffer;
static uint32_t message[4];

static void through_queue(void) {
    require(xQueueSend(queue, message, 0) && xQueueReceive(queue, message, 0));
}

static void through_buffer(void) {
    require(xMessageBufferSend(buffer, message, sizeof message, 0) &&
            xMessageBufferReceive(buffer, message, sizeof message, 0));
}

static void yield(void) { taskYIELD(); }

static void yield_for_ever(void *unused) {
    (void)unused;
    for (;;) {
        yield();
    }
}

static void direct(void *unused) {
    (void)unused;
    queue = xQueueCreate(8, sizeof(uint32_t));
    buffer = xMessageBufferCreate(256);
    measure("queue", through_queue);
    measure("buffer", through_buffer);
    xTaskCreate(yield_for_ever, "other", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    measure("switches", yield);
    finish();
}

void run_cases(void) {
    xTaskCreate(direct, "direct", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    vTaskStartScheduler();
}
