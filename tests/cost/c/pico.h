// Comes before each file of the program on pico-sdk's stand-in, so that one core can play both.
#include "pico/multicore.h"

extern unsigned played_core;
#define get_core_num() played_core
