/* Core 1 of the thermostat: it measures the oven, and switches its heater and fan. */
#include "link.h"
#include "stream_buffer.h"
#include "task.h"

enum { SAMPLE_HZ = 400, SAMPLES_A_READING = 8, COUNTS_A_DEGREE = 100 };

IPCSCOPE_AGENT(1);

static StreamBufferHandle_t samples;
static volatile struct drive outputs;

/* The board has no oven, so this stands in for one, and for its converter. */
static uint16_t convert(void) {
    static float celsius = 21;
    float loss = (celsius - 21) * (outputs.fan ? 0.3f : 0.1f);
    celsius += (0.6f * outputs.percent - loss) / SAMPLE_HZ;
    return celsius * COUNTS_A_DEGREE;
}

void TIMER1_IRQHandler(void) {
    IPCSCOPE_INTERRUPT();
    BaseType_t woken = pdFALSE;
    an521_clear_timer();
    uint16_t sample = convert();
    xStreamBufferSendFromISR(samples, &sample, sizeof sample, &woken);
    portYIELD_FROM_ISR(woken);
}

static void measure(void *unused) {
    (void)unused;
    an521_set_priority(AN521_TIMER_IRQ, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    an521_start_timer(SAMPLE_HZ);
    for (uint32_t number = 0;; number++) {
        uint16_t block[SAMPLES_A_READING];
        size_t count = xStreamBufferReceive(samples, block, sizeof block, portMAX_DELAY) / 2;
        float sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += block[i];
        }
        struct reading reading = {number, sum / count / COUNTS_A_DEGREE};
        xMessageBufferSend(READINGS, &reading, sizeof reading, 0);
    }
}

/* If core 0 falls silent, the heater goes off. */
static void heat(void *unused) {
    (void)unused;
    link_listen(DRIVES);
    for (;;) {
        struct drive drive = {0};
        xMessageBufferReceive(DRIVES, &drive, sizeof drive, pdMS_TO_TICKS(500));
        outputs = drive;
    }
}

int main(void) {
    ipcscope_start_an521("sensor");
    samples = xStreamBufferCreate(64, SAMPLES_A_READING * sizeof(uint16_t));
    IPCSCOPE_FREERTOS_TYPED(samples, "samples", uint16_t);

    xTaskCreate(heat, "heat", configMINIMAL_STACK_SIZE, NULL, 3, NULL);
    xTaskCreate(measure, "measure", configMINIMAL_STACK_SIZE, NULL, 2, NULL);
    vTaskStartScheduler();
}
