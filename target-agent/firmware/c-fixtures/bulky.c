// More constants than a spot check covers. CHANGED picks the one byte in which a build differs.
#include "an521.h"
#include "ipcscope.h"

IPCSCOPE_AGENT(1);

static const uint8_t table[200 * 1024] = {[197 * 1024] = CHANGED == 1};
static const uint8_t *volatile chosen = table;
static volatile uint8_t gain = CHANGED == 2 ? 5 : 3;

int main(void) {
    ipcscope_start("app", 0, AN521_COUNTER, AN521_HZ);
    an521_start_tick();
    for (;;) {
        ipcscope_mark("level", *chosen * gain);
        an521_sleep();
    }
}
