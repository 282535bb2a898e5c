// Both sides of an rpmsg link. Core 0 is its host.
#include "an521.h"
#include "ipcscope_shims.h"
#include "link.h"

IPCSCOPE_AGENT(1);

// The remote's addresses, and then the host's.
enum { SQUARE = 30, SINK, HOARD, STATUS, CLIENT = 40, MONITOR, NOBODY = 60 };
enum { COUNT = 20 };

struct status {
    uint32_t squared;
};

static volatile uint32_t questions, answers, question;
static volatile bool is_ready, is_deaf;

static bool take_question(const void *payload) {
    question = *(const uint32_t *)payload;
    questions++;
    return false;
}

static bool take_answer(const void *payload) {
    (void)payload;
    is_ready = true;
    return false;
}

static bool discard(const void *payload) {
    (void)payload;
    return false;
}

static bool hoard(const void *payload) {
    (void)payload;
    is_deaf = true;
    return true;
}

static void remote(void) {
    link_open(false);
    link_endpoint(SQUARE, "square", take_question);
    link_endpoint(SINK, "sink", discard);
    link_endpoint(HOARD, "hoard", hoard);
    // The host never hears this name.
    link_endpoint(STATUS, "", discard);
    IPCSCOPE_RPMSG_ENDPOINT(STATUS, "status", struct status, struct status);
    // What came before the start must count all the same.
    ipcscope_start_an521("remote");
    link_send(STATUS, MONITOR, &(struct status){0}, sizeof(struct status), true);
    for (link_poll(); !is_deaf; link_poll()) {
        if (answers != questions) {
            const uint32_t answer = question * question;
            answers++;
            link_send_in_place(SQUARE, CLIENT, &answer, sizeof answer);
        }
        an521_sleep();
    }
    link_send(STATUS, MONITOR, &(struct status){answers}, sizeof(struct status), true);
}

static void await_remote(void) {
    for (link_poll(); !is_ready; link_poll()) {
        an521_sleep();
    }
    is_ready = false;
}

static void host(void) {
    ipcscope_start_an521("host");
    link_open(true);
    link_endpoint(CLIENT, "", take_answer);
    link_endpoint(MONITOR, "", take_answer);
    an521_start_core1();
    await_remote();
    uint32_t number;
    for (number = 0; number < COUNT; number++) {
        link_send(CLIENT, SQUARE, &number, sizeof number, true);
        await_remote();
    }
    link_send(CLIENT, NOBODY, &number, sizeof number, true);
    // More than the ring holds.
    for (number = 0; number < COUNT; number++) {
        link_send(CLIENT, SINK, &number, sizeof number, true);
    }
    link_send_in_place(CLIENT, HOARD, &number, sizeof number);
    await_remote();
    // The remote has stopped reading, and keeps one buffer.
    while (link_send(CLIENT, SINK, &number, sizeof number, false)) {
        number++;
    }
    for (;;) {
        await_remote();
    }
}

int main(void) {
    an521_start_tick();
    an521_core() ? remote() : host();
}
