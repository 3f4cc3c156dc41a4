// Calls a function, in a signal handler, each time this thread has used some processor time.
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

namespace emulator {

class Watchdog {
  public:
    Watchdog(double seconds, void (*on_tick)(int)) {
        struct sigaction action = {};
        action.sa_handler = on_tick;
        action.sa_flags = SA_NODEFER | SA_RESTART;  // the handler may never return
        sigaction(SIGVTALRM, &action, &previous);

        sigevent event = {};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = SIGVTALRM;
        event._sigev_un._tid = syscall(SYS_gettid);
        started = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;

        time_t whole = seconds;
        timespec period = {whole, static_cast<long>((seconds - whole) * 1e9)};
        itimerspec ticks = {period, period};
        if (started) timer_settime(timer, 0, &ticks, nullptr);
    }

    ~Watchdog() {
        if (started) timer_delete(timer);
        sigaction(SIGVTALRM, &previous, nullptr);
    }

  private:
    struct sigaction previous;
    timer_t timer;
    bool started;
};

}  // namespace emulator
