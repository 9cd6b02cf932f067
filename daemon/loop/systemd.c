#include "daemon/loop/systemd.h"

#include <inttypes.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <uv.h>

#include "base/on_demand/systemd_symbols.h"

#define WIND_DOWN_MS 15000 /* After the grace time, to end the runs and record it. */

void systemd_ready(size_t jobs, size_t problems)
{
    sd_notifyf(false, "READY=1\nSTATUS=jobs: %zu, problems: %zu", jobs, problems);
}

void systemd_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, uv_hrtime() / 1000);
}

void systemd_stopping(uint64_t grace_ms)
{
    sd_notifyf(false, "STOPPING=1\nSTATUS=waiting for runs to end\nEXTEND_TIMEOUT_USEC=%" PRIu64,
               (grace_ms + WIND_DOWN_MS) * 1000);
}

uint64_t systemd_ping_interval_ms(void)
{
    uint64_t limit_us = 0;
    return sd_watchdog_enabled(false, &limit_us) > 0 ? MAX(limit_us / 3000, 1) : 0;
}

void systemd_ping(void)
{
    sd_notify(false, "WATCHDOG=1");
}

void systemd_forget(void)
{
    unsetenv("NOTIFY_SOCKET");
    sd_watchdog_enabled(true, NULL);
}
