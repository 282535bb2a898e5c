// Each static must be shown as it is initialised here, or as its comment says.
#include "types.h"

KEEP static message_t message = { .kind = 1, .gain = -6, .mode = AUTO };
KEEP static level_t levels[3] = {BELOW, ABOVE, 7};
KEEP static struct flags flags = { .ready = 1, .delta = -9, .mode = AUTO, .on = true, .wide = 1099511627774 };
KEEP static struct tight tight = { .low = 5, .span = 2000000001, .last = 9 };
KEEP static const int8_t grid[2][3] = {{1, -2, 3}, {4, 5, 6}};
KEEP static volatile double ratio = 0.25;
KEEP static _Atomic int64_t total = -5;
KEEP static char letter = 'a';
KEEP static struct named named = { .name = "mixer", .gain = 0.5, .next = 0x00000000 };
KEEP static union word word = { .whole = 258 }; // { .whole = 258, .bytes = {2, 1} }
KEEP static struct tagged tagged = { .tag = 1, .both = 513 }; // { .tag = 1, .both = 513, .low = 1, .high = 2 }
KEEP static uint8_t twin = 1; // skip

extern int16_t table[];
KEEP int16_t table[2] = {1, 2};

KEEP const struct packet *const packet_anchor;
KEEP struct old_packet *old_packet_anchor;

KEEP const uint32_t _IPCSCOPE_LAYOUT = WIRE_VERSION;
KEEP uint32_t _IPCSCOPE_RTT;

int count(void);

int _start(void) { return count(); }
