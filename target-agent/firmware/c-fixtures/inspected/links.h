#ifndef LINKS_H
#define LINKS_H

// Leaves each link in the state that the tests look for.
void links_start(void);

// Has the one healthy link's reader take a packet, and its writer send another.
void links_poll(void);

#endif
