// As much of rpmsg as conversation.c needs, from either library.
#ifndef LINK_H
#define LINK_H

#include <stdbool.h>
#include <stdint.h>

// Gives whether to keep the message's buffer.
typedef bool receive_t(const void *payload);

void link_open(bool is_host);
// An endpoint that has a name is announced.
void link_endpoint(uint32_t address, const char *name, receive_t *receive);
bool link_send(uint32_t from, uint32_t to, const void *bytes, uint32_t len, bool may_wait);
void link_send_in_place(uint32_t from, uint32_t to, const void *bytes, uint32_t len);
void link_poll(void);

#endif
