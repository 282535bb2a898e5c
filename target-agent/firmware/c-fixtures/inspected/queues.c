// FreeRTOS firmware with no agent, whose tasks soon wait for good.
#include "FreeRTOS.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"

#include "links.h"

struct order {
    uint16_t id;
    int16_t amount;
};

QueueHandle_t orders, never_made, ready;
SemaphoreHandle_t bus;
struct {
    int number;
    QueueHandle_t inbox;
} motor;

static struct order slots[3];
static StaticQueue_t orders_memory;

static void clerk(void *unused) {
    (void)unused;
    struct order order = {0, 0};
    xQueueSend(orders, &order, 0);
    xQueueSend(orders, &order, 0);
    xQueueReceive(orders, &order, 0);
    xQueueReceive(orders, &order, 0);
    xQueueSend(orders, (&(struct order){2, -20}), 0);
    xQueueSend(orders, (&(struct order){3, 30}), 0);
    xQueueSendToFront(orders, (&(struct order){1, 10}), 0);
    xSemaphoreTake(bus, 0);
    for (;;) {
        xQueueSend(orders, &order, portMAX_DELAY);
    }
}

static void driver(void *unused) {
    (void)unused;
    for (uint32_t speed;;) {
        xQueueReceive(motor.inbox, &speed, portMAX_DELAY);
    }
}

// It runs last.
static void poller(void *unused) {
    (void)unused;
    xQueueSend(ready, "!", 0);
    for (;;) {
        links_poll();
        vTaskDelay(10);
    }
}

int main(void) {
    orders = xQueueCreateStatic(3, sizeof(struct order), (uint8_t *)slots, &orders_memory);
    motor.inbox = xQueueCreate(2, sizeof(uint32_t));
    bus = xSemaphoreCreateMutex();
    ready = xQueueCreate(1, 1);
    QueueHandle_t refunds = xQueueCreate(4, sizeof(struct order));
    vQueueAddToRegistry(refunds, "refunds");
    vQueueAddToRegistry(orders, "also orders");
    xQueueSend(refunds, (&(struct order){7, -1}), 0);
    if (never_made) {
        return 1;
    }
    links_start();
    xTaskCreate(clerk, "clerk", 512, NULL, 3, NULL);
    xTaskCreate(driver, "driver", 512, NULL, 2, NULL);
    xTaskCreate(poller, "poller", 512, NULL, 1, NULL);
    vTaskStartScheduler();
}
