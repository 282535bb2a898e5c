/* Core 1's program. */
static volatile int count;
__attribute__((section(".shared"))) volatile int mailbox;
static volatile short steps[5] = {1, 2, 3};


__attribute__((noinline)) static int scale(int level) { return level * count; }

int turn(int level) {
    volatile int path[12];
    path[3] = 0;
    for (int step = 0; step < level; step++) {
        path[step % 12] = scale(steps[step % 5]);
        steps[count++ % 5] = path[mailbox];
    }
    return path[3];
}
