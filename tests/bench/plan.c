/* Every row and every target. Names read CLIENTSxIN_FLIGHT-SIZE where those matter. */
#include "plan.h"

#include <math.h>

#include "settings.h"

#define KB 1000
#define MB (1000 * KB)
#define MIB (1 << 20)

#define LOAD(clients_, slots, action, shape, size, ...)                                            \
    .clients = clients_, .in_flight = slots, .task = {ACTION_##action, SHAPE_##shape, size},       \
    __VA_ARGS__
#define FETCH(clients, slots, shape, size) LOAD(clients, slots, FETCH, shape, size, )
#define SMALL FETCH(1, 1, TEXT, 64)
#define BUSY FETCH(32, 16, TEXT, KB)
#define BULK FETCH(1, 1, BASE64, 8 * MB)

/* clang-format off */
#define ALL(target) {target, target, target}
#define NONE ALL(NAN)
#define SHAPE {0.4, 0.4, 0.3}
#define RATES NULL

static const struct measurement
    byte_cost = {measure_byte_cost, "× CPU a byte", false},
    call_cost = {measure_call_cost, "× CPU a call", false},
    fairness = {measure_fairness, "× the copier's p99", false},
    copier_rate = {measure_copier_rate, "× the copier's rate", true},
    copier_cost = {measure_copier_cost, "× the copier's CPU", false},
    crowd = {measure_crowd, "× the rate alone", true},
    idle = {measure_idle_memory, "KiB", false},
    wakeups = {measure_wakeups, "wake-ups", false},
    connection = {measure_connection_memory, "KiB each", false},
    total = {measure_total_memory, "MiB", false},
    peak = {measure_peak, "× the line", false},
    flood = {measure_flood, "MiB", false},
    comeback = {measure_return, "KiB", false},
    allocations = {measure_allocations, "a call", false},
    system_calls = {measure_system_calls, "a call", false},
    instructions = {measure_instructions, "a call", false},
    scanning = {measure_scanning, "GB/s", true},
    handshake = {measure_handshake, "× socat's time", false},
    by_command = {measure_handshake_by_command, "× socat's time", false},
    shell_call = {measure_call, "ms", false},
    text_call = {measure_text_call, "ms", false},
    spare = {measure_spare, "× sooner", true},
    hosts_memory = {measure_hosts_memory, "× direct", false},
    hosts_time = {measure_hosts_time, "× direct", false},
    proxy = {measure_proxy, "× mcp-proxy's rate", true};

#define ROW(name_, method_, interfaces_, ...) \
    {.name = name_, .method = method_, .interfaces = interfaces_, .targets = __VA_ARGS__}

const struct row plan[] = {
    ROW("load/1x1-64B",            RATES, EVERY, {1.0, 1.0, NAN}, {SMALL}, .brief = SHARED | COMMAND),
    ROW("load/32x1-1KB",           RATES, EVERY, {1.5, 2.2, 1.3}, {FETCH(32, 1, TEXT, KB)}, .cpu_target = 0.6, .brief = SHARED),
    ROW("load/32x16-1KB",          RATES, EVERY, {1.1, 1.5, 1.1}, {BUSY}, .cpu_target = 0.6, .brief = EACH),
    ROW("load/4x1-64KB-escaped",   RATES, EVERY, {0.8, 0.8, 0.6}, {FETCH(4, 1, ESCAPED, 64 * KB)}),
    ROW("load/1x1-256KB-values",   RATES, EVERY, {0.5, 0.5, 0.4}, {FETCH(1, 1, VALUES, 256 * KB)}),
    ROW("load/1x1-900KB-base64",   RATES, EVERY, {0.9, 0.9, 0.5}, {FETCH(1, 1, BASE64, 900 * KB)}),
    ROW("load/4x1-900KB-base64",   RATES, EACH, {0.7, 0.7, 0.5}, {FETCH(4, 1, BASE64, 900 * KB)}),
    ROW("load/1x1-8MB-base64",     RATES, EVERY, {0.7, 0.7, 0.4}, {BULK}, .brief = SHARED),
    ROW("load/1x1-4MB-request",    RATES, EVERY, {0.7, 0.7, 0.4}, {LOAD(1, 1, UPLOAD, TEXT, 4 * MB, )}),

    ROW("shape/256KB-cjk-emoji",   RATES, EACH, SHAPE, {FETCH(1, 1, CJK, 256 * KB)}),
    ROW("shape/256KB-backslashes", RATES, EACH, SHAPE, {FETCH(1, 1, BACKSLASHES, 256 * KB)}),
    ROW("shape/256KB-quoted-json", RATES, EACH, SHAPE, {FETCH(1, 1, QUOTED_JSON, 256 * KB)}),
    ROW("shape/256KB-nested",      RATES, EACH, SHAPE, {FETCH(1, 1, NESTED, 256 * KB)}),
    ROW("shape/256KB-numbers",     RATES, EACH, SHAPE, {FETCH(1, 1, NUMBERS, 256 * KB)}),
    ROW("shape/tools-list",        RATES, EACH, SHAPE, {LOAD(1, 1, LIST, TOOLS, 0, )}, .need = NEED_FILESYSTEM),
    ROW("shape/4x16-id-last",      RATES, EACH, SHAPE, {FETCH(4, 16, TEXT, 100)}),
    ROW("shape/4x16-id-first",     RATES, EACH, SHAPE, {FETCH(4, 16, TEXT, 100) .envelope = ENVELOPE_ID_FIRST}),
    ROW("shape/4x16-string-ids",   RATES, EACH, SHAPE, {FETCH(4, 16, TEXT, 100) .envelope = ENVELOPE_STRING_ID}),
    ROW("shape/4x16-modern-meta",  RATES, EACH, SHAPE, {FETCH(4, 16, TEXT, 100) .envelope = ENVELOPE_MODERN}),

    ROW("size/100B",               RATES, EACH, SHAPE, {FETCH(1, 1, TEXT, 100)}),
    ROW("size/10KB",               RATES, EACH, SHAPE, {FETCH(1, 1, TEXT, 10 * KB)}),
    ROW("size/100KB",              RATES, EACH, SHAPE, {FETCH(1, 1, TEXT, 100 * KB)}),
    ROW("size/1MB",                RATES, EACH, SHAPE, {FETCH(1, 1, TEXT, MB)}),
    ROW("size/16MiB",              RATES, EACH, SHAPE, {FETCH(1, 1, BASE64, 16 * MIB - KB)}),
    ROW("size/160MiB",             RATES, EACH, SHAPE, {FETCH(1, 1, BASE64, 160 * MIB)}),

    ROW("cold/1MB",                RATES, EACH, SHAPE, {FETCH(1, 1, TEXT, MB) .is_cold = true}),
    ROW("cold/8MB",                RATES, EACH, SHAPE, {BULK .is_cold = true}),

    ROW("traffic/4x1-progress",    RATES, EACH, NONE, {LOAD(4, 1, PROGRESS, TEXT, 64, )}),
    ROW("traffic/1000-list-changed", RATES, EACH, NONE, {LOAD(1000, 1, ANNOUNCE, TEXT, 64, )}),
    ROW("traffic/trickle",         RATES, EACH, NONE, {LOAD(1, 1, UPLOAD, TEXT, KB, .step = 8)}),
    ROW("traffic/churn",           RATES, EACH, NONE, {SMALL .churn = true}),
    ROW("traffic/64x256",          RATES, EACH, {0.5, 0.5, NAN}, {FETCH(64, 256, TEXT, 100)}, .brief = SHARED),
    ROW("traffic/4x1-stderr",      RATES, EACH, NONE, {LOAD(4, 1, COMPLAIN, TEXT, 64, )}),
    ROW("traffic/4x1-trace",       RATES, EACH, NONE, {FETCH(4, 1, TEXT, KB) .options = WORDS("--trace", "trace")}),
    ROW("traffic/32x16-filter",    RATES, EACH, NONE, {BUSY .options = WORDS("--deny-tool", "delete_*")}, .brief = SHARED, .is_new = true),
    ROW("traffic/32x16-logs",      RATES, EACH, NONE, {BUSY .logs = WORDS("-f")}, .brief = SHARED, .is_new = true),
    ROW("traffic/32x16-messages",  RATES, EACH, NONE, {BUSY .logs = WORDS("-f", "--messages")}, .is_new = true),

    ROW("flat/100KB-to-1MB",       &byte_cost, EACH, ALL(1.5), {FETCH(1, 1, BASE64, 100 * KB)}, .other = {FETCH(1, 1, BASE64, MB)}),
    ROW("flat/1MB-to-10MB",        &byte_cost, EACH, ALL(1.5), {FETCH(1, 1, BASE64, MB)}, .other = {FETCH(1, 1, BASE64, 10 * MB)}),
    ROW("flat/16MiB-to-160MiB",    &byte_cost, EACH, ALL(1.5), {FETCH(1, 1, BASE64, 16 * MIB - KB)}, .other = {FETCH(1, 1, BASE64, 160 * MIB)}),
    ROW("flat/32x1-to-320x1",      &call_cost, EACH, ALL(1.5), {FETCH(32, 1, TEXT, KB)}, .other = {FETCH(320, 1, TEXT, KB)}),
    ROW("flat/32x16-to-32x160",    &call_cost, EACH, ALL(1.5), {BUSY}, .other = {FETCH(32, 160, TEXT, KB)}),

    ROW("lone/rate",               &copier_rate, CONNECT, ALL(0.9), {SMALL}, .brief = CONNECT),
    ROW("lone/cpu",                &copier_cost, EACH, ALL(1.1), {SMALL}, .brief = SHARED),

    ROW("fairness/back-to-back",   &fairness, EACH, ALL(1.1), {SMALL}, .other = {BULK .group = 1}),
    ROW("fairness/paced",          &fairness, EACH, ALL(1.1), {SMALL .pause = 200e-6}, .other = {BULK .group = 1}, .brief = SHARED),

    ROW("crowd/10000-rate",        &crowd, SHARED, ALL(0.9), {SMALL}, .other = {FETCH(10000, 1, TEXT, 64)}),
    ROW("crowd/10000-memory",      &connection, SHARED, ALL(4), {SMALL}, .other = {FETCH(10000, 1, TEXT, 64)}),

    ROW("memory/idle",             &idle, EACH | COMMAND, ALL(512), {SMALL}, .brief = SHARED),
    ROW("memory/idle-wakeups",     &wakeups, EACH | COMMAND, ALL(0), {SMALL}),
    ROW("memory/connection",       &connection, OWN | SHARED, ALL(8), {SMALL}, .other = {FETCH(200, 1, TEXT, KB)}),
    ROW("memory/32-connects",      &total, CONNECT, ALL(8), {FETCH(32, 1, TEXT, KB)}),
    ROW("memory/peak-2.3MB-reply", &peak, EACH, ALL(2), {SMALL}, .other = {FETCH(1, 1, BASE64, 2300 * KB)}),
    ROW("memory/peak-8MB-reply",   &peak, EACH, ALL(2), {SMALL}, .other = {BULK}),
    ROW("memory/peak-4MB-request", &peak, EACH, ALL(2), {SMALL}, .other = {LOAD(1, 1, UPLOAD, TEXT, 4 * MB, )}),
    ROW("memory/1GiB-reply",       &flood, EACH, ALL(17), {SMALL}, .other = {LOAD(1, 1, FLOOD_DOWN, BASE64, 4 * MIB, )}),
    ROW("memory/1GiB-request",     &flood, EACH, ALL(17), {SMALL}, .other = {LOAD(1, 1, FLOOD_UP, BASE64, 4 * MIB, )}),
    ROW("memory/after-burst",      &comeback, EACH, ALL(1024), {SMALL}, .other = {FETCH(4, 1, BASE64, 8 * MB)}),

    ROW("count/allocations",       &allocations, EACH | COMMAND, ALL(0), {SMALL}),
    ROW("count/system-calls",      &system_calls, EACH | COMMAND, ALL(6), {SMALL}),
    ROW("count/instructions",      &instructions, OWN | SHARED, ALL(5000), {BUSY}, .brief = SHARED),

    ROW("scan/cjk-emoji-no-avx2",  &scanning, OWN, ALL(3), {FETCH(1, 1, CJK, 256 * KB)}, .brief = OWN, .is_new = true),

    ROW("launch/handshake",        &handshake, CONNECT, ALL(1 / 3.0), {SMALL}),
    ROW("launch/handshake-command", &by_command, CONNECT, ALL(1 / 3.0), {SMALL}),
    ROW("launch/unshared-command", &handshake, COMMAND, NONE, {SMALL}),
    ROW("launch/call",             &shell_call, OWN | SHARED, NONE, {SMALL}),
    ROW("launch/call-8MB-base64",  &shell_call, SHARED, NONE, {BULK}),
    ROW("launch/call-8MB-values",  &shell_call, SHARED, NONE, {FETCH(1, 1, VALUES, 8 * MB)}),
    ROW("launch/call-8MB-as-text", &text_call, SHARED, ALL(30), {FETCH(1, 1, TEXT, 8 * MB)}, .brief = SHARED),
    ROW("launch/spare",            &spare, OWN, ALL(10), .need = NEED_FILESYSTEM),
    ROW("hosts/10-memory",         &hosts_memory, CONNECT, ALL(0.25), .need = NEED_FILESYSTEM),
    ROW("hosts/10-time",           &hosts_time, CONNECT, ALL(0.02), .need = NEED_FILESYSTEM),

    ROW("proxy/1x1-64B",           &proxy, SHARED, NONE, {SMALL}, .need = NEED_PROXY),
    ROW("proxy/32x1-1KB",          &proxy, SHARED, NONE, {FETCH(32, 1, TEXT, KB)}, .need = NEED_PROXY),
    ROW("proxy/1x1-900KB-base64",  &proxy, SHARED, NONE, {FETCH(1, 1, BASE64, 900 * KB)}, .need = NEED_PROXY),
    {0},
};
/* clang-format on */

bool row_has_base(const struct row *row)
{
    return settings.base && !row->is_new;
}
