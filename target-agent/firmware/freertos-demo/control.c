/* Core 0 of an oven's thermostat: it decides how hard to heat, and answers commands. */
#include "link.h"
#include "queue.h"
#include "task.h"

enum action { STATUS, SET_TARGET, SWITCH_OFF };
enum outcome { DONE, REJECTED };

struct command {
    enum action action;
    int16_t celsius;
};

struct reply {
    enum outcome outcome;
    int16_t target;
    float celsius;
};

IPCSCOPE_AGENT(1);

static QueueHandle_t commands, replies;
static volatile int16_t target = 180;
static volatile float celsius;

static void regulate(void *unused) {
    (void)unused;
    link_listen(READINGS);
    an521_start_core1();
    for (;;) {
        struct reading reading;
        if (xMessageBufferReceive(READINGS, &reading, sizeof reading, portMAX_DELAY) == 0) {
            continue;
        }
        celsius = reading.celsius;
        float percent = 20 * (target - reading.celsius);
        struct drive drive = {.reading = reading.number, .fan = percent < -100};
        drive.percent = percent > 100 ? 100 : percent > 0 ? percent : 0;
        xMessageBufferSend(DRIVES, &drive, sizeof drive, 0);
    }
}

static enum outcome carry_out(struct command command) {
    if (command.action == SWITCH_OFF) {
        target = 0;
    } else if (command.action == SET_TARGET && command.celsius >= 0 && command.celsius <= 250) {
        target = command.celsius;
    } else if (command.action != STATUS) {
        return REJECTED;
    }
    return DONE;
}

/* Try `--inject 'commands={ .action = SET_TARGET, .celsius = 90 }'`. */
static void serve(void *unused) {
    (void)unused;
    struct command command;
    while (xQueueReceive(commands, &command, portMAX_DELAY)) {
        enum outcome outcome = carry_out(command);
        struct reply reply = {outcome, target, celsius};
        xQueueSend(replies, &reply, portMAX_DELAY);
    }
}

/* The front panel shows each reply, and asks for one if it has been a while. */
static void panel(void *unused) {
    (void)unused;
    for (;;) {
        struct reply reply;
        if (!xQueueReceive(replies, &reply, pdMS_TO_TICKS(250))) {
            xQueueSend(commands, &(struct command){.action = STATUS}, 0);
        }
    }
}

int main(void) {
    ipcscope_start_an521("control");
    link_create();
    commands = xQueueCreate(4, sizeof(struct command));
    replies = xQueueCreate(4, sizeof(struct reply));
    IPCSCOPE_FREERTOS_TYPED(commands, "commands", struct command);
    IPCSCOPE_FREERTOS_TYPED(replies, "replies", struct reply);

    xTaskCreate(regulate, "regulate", configMINIMAL_STACK_SIZE, NULL, 3, NULL);
    xTaskCreate(serve, "serve", configMINIMAL_STACK_SIZE, NULL, 2, NULL);
    xTaskCreate(panel, "panel", configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    vTaskStartScheduler();
}
