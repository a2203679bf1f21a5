// While it lives, a kernel's crash or overlong run ends the launch and not the process.
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "state.h"

namespace emulator {

class SignalGuard {
 public:
  explicit SignalGuard(double seconds) {
    static char handler_stack[1 << 17];  // the kernel's own may be what has overflowed
    const stack_t stack{handler_stack, 0, sizeof handler_stack};
    sigaltstack(&stack, &old_stack);
    owner = syscall(SYS_gettid);
    struct sigaction action{};
    action.sa_handler = handle;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;  // the handler never returns
    for (int i = 0; i < count; ++i) sigaction(signals[i], &action, &old_actions[i]);

    // Processor time, so that a busy machine fails no kernel.
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = owner;
    const itimerspec limit{{}, {time_t(seconds), long((seconds - time_t(seconds)) * 1e9)}};
    timed = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    if (timed) timer_settime(timer, 0, &limit, nullptr);
  }

  ~SignalGuard() {
    if (timed) timer_delete(timer);
    restore_actions();
    sigaltstack(&old_stack, nullptr);
  }

 private:
  static constexpr int count = 6;
  static constexpr int signals[count] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
  static inline struct sigaction old_actions[count];
  static inline long owner;
  stack_t old_stack;
  timer_t timer;
  bool timed;

  static void restore_actions() {
    for (int i = 0; i < count; ++i) sigaction(signals[i], &old_actions[i], nullptr);
  }

  static void handle(int signal) {
    if (syscall(SYS_gettid) != owner) return restore_actions();  // another thread's own crash
    if (signal == SIGVTALRM) {
      fail(Status::hang, "was still running at the emulator's limit of %g s", launch.time_limit);
    }
    if (signal == SIGFPE) fail(Status::fault, "divides a whole number by zero");
    if (signal == SIGILL || signal == SIGTRAP) trap();
    fail(Status::fault, "overflows its stack or uses a wild pointer");
  }
};

}  // namespace emulator
