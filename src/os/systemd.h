/* The parts of systemd's service protocol that it documents as stable. */
#pragma once

#include "os/error.h"

/* Sets *fd to the listening socket that was passed in LISTEN_FDS, or to -1 if none was. */
bool systemd_listener(int *fd, struct error *error);

/* Sends a state to NOTIFY_SOCKET, if that is set. */
void systemd_notify(const char *format, ...) PRINTF(1, 2);

/* Whether stderr is connected to the journal. */
bool systemd_has_journal(void);
