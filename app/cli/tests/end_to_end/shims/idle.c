// Opens a link, and neither makes an endpoint nor sends.
#include "an521.h"
#include "ipcscope.h"
#include "rpmsg_lite.h"

IPCSCOPE_AGENT(1);

int main(void) {
    ipcscope_start_an521("idle");
    an521_start_tick();
    rpmsg_lite_master_init((void *)0x80f00000, 0x2000, 0, RL_NO_FLAGS);
    for (;;) {
        env_isr(0);
        an521_sleep();
    }
}
