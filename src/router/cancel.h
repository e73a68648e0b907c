/* Ending a request before its response: what the receiver is told, and when. */
#pragma once

#include "router/request.h"

/* The sender no longer wants it. The receiver gets `cancel`, or else one with `why`. */
void cancel_request(struct request *request, const struct message *cancel, const char *why);
/* Fails it for the sender, and cancels it for the receiver. */
void cancel_and_fail(struct request *request, const char *reason, const char *text);
/* Cancels it for the receiver, and leaves it open so that it can be sent elsewhere. */
void cancel_for_move(struct request *request);
/* Frees a request that has been sent. If its cancellation was being delayed, that goes out now. */
void cancel_flush(struct request *request);
