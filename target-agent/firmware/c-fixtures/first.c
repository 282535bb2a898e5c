// The least that gives a trace, as docs/c.md begins.
#include "an521.h"
#include "ipcscope.h"

struct reading {
    uint32_t number;
    float celsius;
};

IPCSCOPE_AGENT(1);

static struct reading mailbox;

int main(void) {
    ipcscope_start("app", 0, AN521_COUNTER, AN521_HZ);
    IPCSCOPE_CHANNEL(IPCSCOPE_KEY(&mailbox), "readings", 1, struct reading);
    an521_start_tick();
    for (uint32_t number = 0;; number++) {
        mailbox = (struct reading){number, 21.5f};
        IPCSCOPE_PUT(IPCSCOPE_KEY(&mailbox), &mailbox);
        an521_sleep();
        IPCSCOPE_GET(IPCSCOPE_KEY(&mailbox), &mailbox);
    }
}
