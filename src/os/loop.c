#include "os/loop.h"

#include <assert.h>
#include <signal.h>
#include <unistd.h>
#include <utlist.h>
#ifdef __linux__
#include <sys/timerfd.h>
#endif

#include "os/log.h"

enum {
    DISTANT_MS = 2000
};

static struct event_base *base;
static struct event signals[8];
static size_t signal_count;

/*
 * A wait with a timeout costs a lone call 7% more than one without. So distant timers wait in a
 * list, and libevent gets them only shortly before they are due, when the alarm rings.
 */
static struct timer *distant;
static struct event alarm_event;
static int64_t alarm_due = NEVER;

static void alarm_set(int64_t delay)
{
#ifdef __linux__
    struct itimerspec wait = {.it_value = {delay / 1000, delay % 1000 * 1000000}};
    timerfd_settime(event_get_fd(&alarm_event), 0, &wait, NULL);
    event_add(&alarm_event, NULL);
#else
    event_add(&alarm_event, &(struct timeval){delay / 1000, (int)(delay % 1000) * 1000});
#endif
}

static void alarm_ring(int fd, short what, void *context)
{
    struct timer *waiting = distant;

    (void)fd, (void)what, (void)context;
    distant = NULL;
    alarm_due = NEVER;
    for (struct timer *timer; (timer = waiting);) {
        waiting = timer->next;
        timer->armed = false;
        timer_start(timer, timer->due - clock_now());
    }
}

static bool alarm_open(void)
{
#ifdef __linux__
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

    loop_assign(&alarm_event, fd, EV_READ, alarm_ring, NULL);
    return fd >= 0;
#else
    loop_assign(&alarm_event, -1, 0, alarm_ring, NULL);
    return true;
#endif
}

static void libevent_log(int severity, const char *text)
{
    log_at(severity == EVENT_LOG_ERR ? LEVEL_ERROR : LEVEL_DEBUG, "libevent: %s", text);
}

bool loop_open(bool any_file)
{
    struct event_config *config = event_config_new();

    event_set_log_callback(libevent_log);
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_NO_CACHE_TIME);
    if (any_file)
        event_config_require_features(config, EV_FEATURE_FDS);
    base = event_base_new_with_config(config);
    event_config_free(config);
    if (base && alarm_open())
        return true;
    log_error("cannot create an event loop");
    return false;
}

void loop_run(void)
{
    event_base_dispatch(base);
}

void loop_exit(void)
{
    event_base_loopexit(base, NULL);
}

void loop_close(void)
{
    sigset_t late;

    /* Deleting a signal's event restores its default action, which would change the exit status. */
    sigfillset(&late);
    sigprocmask(SIG_BLOCK, &late, NULL);
    while (signal_count)
        event_del(&signals[--signal_count]);
    while (distant)
        timer_stop(distant);
    alarm_due = NEVER;
    event_del(&alarm_event);
    close(event_get_fd(&alarm_event));
    event_base_free(base);
    base = NULL;
}

int loop_count_ready(void)
{
    return event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE);
}

void loop_assign(struct event *event, int fd, short what, event_callback_fn call, void *context)
{
    event_assign(event, base, fd, what, call, context);
}

void loop_signal(int number, event_callback_fn call, void *context)
{
    sigset_t set;

    assert(signal_count < COUNT(signals));
    struct event *event = &signals[signal_count++];
    loop_assign(event, number, EV_SIGNAL | EV_PERSIST, call, context);
    event_add(event, NULL);
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void timer_fire(int fd, short what, void *context)
{
    struct timer *timer = context;

    (void)fd, (void)what;
    timer->armed = false;
    timer->call(timer->context);
}

static void timer_arm(struct timer *timer, bool is_distant)
{
    timer_stop(timer);
    timer->armed = true;
    timer->is_distant = is_distant;
    if (!is_distant)
        loop_assign(&timer->event, -1, 0, timer_fire, timer);
}

void timer_start(struct timer *timer, int64_t delay)
{
    timer_arm(timer, delay >= DISTANT_MS);
    if (timer->is_distant) {
        timer->due = clock_now() + delay;
        DL_APPEND(distant, timer);
        if (timer->due < alarm_due) {
            alarm_due = timer->due;
            alarm_set(delay - DISTANT_MS / 4);
        }
        return;
    }
    if (delay <= 0) {
        event_active(&timer->event, EV_TIMEOUT, 1);
        return;
    }
    struct timeval wait = {.tv_sec = delay / 1000, .tv_usec = (int)(delay % 1000) * 1000};
    event_add(&timer->event, &wait);
}

void timer_start_next_turn(struct timer *timer)
{
    timer_arm(timer, false);
    event_add(&timer->event, &(struct timeval){0});
}

void timer_stop(struct timer *timer)
{
    if (timer->armed && timer->is_distant)
        DL_DELETE(distant, timer);
    else if (timer->armed)
        event_del(&timer->event);
    timer->armed = false;
}
