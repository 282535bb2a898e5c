/* Core 0's program. `scale` and `count` are alike in both cores', but for their lines. */
static volatile int count;
__attribute__((section(".shared"))) volatile int mailbox;

__attribute__((noinline)) static int scale(int level) { return level * count; }

static inline int clamp(int level) {
    count++;
    return level > 9 ? 9 : level;
}

__attribute__((visibility("hidden"), noinline)) int tune(int level) {
    return scale(clamp(level)) + mailbox;
}

int transmit(int level) { return tune(level) + tune(count); }
int send(int level) __attribute__((weak, alias("transmit")));
