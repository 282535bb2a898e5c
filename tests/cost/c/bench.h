// Counts instructions on the emulated board's first core, for a program in C.
#ifndef BENCH_H
#define BENCH_H

// The program's own, which ends by calling `finish`. The agent has started.
void run_cases(void);

// Prints `name`, a number of calls of `step`, and the instructions and bytes of trace that they
// took.
void measure(const char *name, void (*step)(void));

// Ends the emulator with a failure, unless this holds.
void require(int condition);

void finish(void);

#endif
