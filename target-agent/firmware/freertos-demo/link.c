#include "link.h"

static MessageBufferHandle_t inbox;

static void create(struct shared_buffer *buffer) {
    xMessageBufferCreateStatic(sizeof buffer->storage, buffer->storage, &buffer->control);
}

void link_create(void) {
    create(&LINK->readings);
    create(&LINK->drives);
    IPCSCOPE_FREERTOS_TYPED(READINGS, "readings", struct reading);
    IPCSCOPE_FREERTOS_TYPED(DRIVES, "drives", struct drive);
    IPCSCOPE_FREERTOS_WRITER(DRIVES);
}

void link_listen(MessageBufferHandle_t incoming) {
    inbox = incoming;
    an521_set_priority(AN521_DOORBELL_IRQ, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    an521_enable_doorbell();
}

/* Only interrupts write to the buffers that a core keeps to itself. */
void link_wake_reader(StreamBufferHandle_t buffer, BaseType_t *woken) {
    if (buffer == READINGS || buffer == DRIVES) {
        an521_ring(1 - an521_core());
    } else {
        xStreamBufferSendCompletedFromISR(buffer, woken);
    }
}

void MHU0_IRQHandler(void) {
    IPCSCOPE_INTERRUPT();
    BaseType_t woken = pdFALSE;
    an521_clear_doorbell();
    xMessageBufferSendCompletedFromISR(inbox, &woken);
    portYIELD_FROM_ISR(woken);
}
