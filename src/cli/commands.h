/* The commands, but for `serve`, which is daemon_run(). Each returns the exit status. */
#pragma once

#include "config/invocation.h"

int command_connect(const struct invocation *invocation);
int command_call(const struct invocation *invocation);
int command_status(const struct invocation *invocation);
int command_logs(const struct invocation *invocation);
int command_stop(const struct invocation *invocation);
int command_restart(const struct invocation *invocation);
int command_setup(const struct invocation *invocation);
int command_names(const struct invocation *invocation);
