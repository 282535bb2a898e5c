#include <stdbool.h>
#include <stdint.h>

#define KEEP __attribute__((used))

enum mode { OFF, ON, AUTO = 200 };
typedef enum { BELOW = -3, ABOVE = 200 } level_t;
typedef struct { uint8_t kind; int16_t gain; enum mode mode; } message_t;
struct flags { unsigned ready : 1; int delta : 5; unsigned : 3; enum mode mode : 8; bool on : 1; uint64_t wide : 40; };
struct __attribute__((packed)) tight { uint8_t low : 3; uint32_t span : 31; uint16_t last; };
union word { uint16_t whole; uint8_t bytes[2]; };
struct tagged { uint8_t tag; union { int16_t both; struct { uint8_t low, high; }; }; };
struct named { char name[8]; const volatile float gain; struct named *next; };
struct packet { uint16_t len; int16_t samples[]; };
struct old_packet { uint16_t len; uint8_t bytes[0]; };
