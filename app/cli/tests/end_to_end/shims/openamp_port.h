// What OpenAMP leaves to each board.
#ifndef OPENAMP_PORT_H
#define OPENAMP_PORT_H

#include <stdbool.h>

struct rpmsg_device *port_open(bool host);
void port_poll(void);

#endif
