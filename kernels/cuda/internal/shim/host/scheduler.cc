// scheduler.cc: runs a grid on the calling thread, one launch at a time.
//
// Blocks run in order. Within a block each warp runs alone up to the next barrier, and
// within a warp each lane runs alone up to the next collective. That is as far apart as
// CUDA lets threads drift. Both orders flip from step to step and from launch to launch,
// so a read that lacks a barrier meets a value not yet written or already replaced.

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "fiber.h"

namespace shim {
namespace {

constexpr unsigned max_threads = 1024;
// The odd size spreads the tops of the stacks over the cache's sets.
constexpr unsigned stack_bytes = 64 * 1024 + 320;
#if defined(__x86_64__)
constexpr unsigned return_address_bytes = 8;
#else
constexpr unsigned return_address_bytes = 0;
#endif

alignas(64) char stacks[max_threads][stack_bytes];
Fiber fibers[max_threads], scheduler;
Block block;
char failure[512];

thread_local __attribute__((tls_model("initial-exec"))) bool launching;
struct sigaction go_handlers[NSIG];
int fault_signal;
void* fault_address;

// on_fault abandons the launch whose thread faulted, and leaves other faults to Go.
void on_fault(int number, siginfo_t* info, void* context) {
  if (!launching || block.current == &scheduler) return go_handlers[number].sa_sigaction(number, info, context);
  fault_signal = number;
  fault_address = info->si_addr;
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  jump(block.current, &scheduler);
}

__attribute__((constructor)) void catch_faults() {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  for (int number : faults) sigaction(number, &action, &go_handlers[number]);
}

bool report_fault() {
  int n = snprintf(failure, sizeof failure, "block %u, thread %u: ", block.index.x, block.current->rank);
  if (fault_signal == SIGSEGV || fault_signal == SIGBUS)
    snprintf(failure + n, sizeof failure - n, "illegal address %p", fault_address);
  else
    snprintf(failure + n, sizeof failure - n, fault_signal == SIGFPE ? "division by zero" : "misaligned address");
  return false;
}

bool report_divergence(const Fiber& a, const Fiber& b) {
  snprintf(failure, sizeof failure, "block %u: thread %u waits at %s:%u while thread %u waits at %s:%u", block.index.x,
           a.rank, a.file, a.line, b.rank, b.file, b.line);
  return false;
}

bool report_mask(const Fiber& f) {
  snprintf(failure, sizeof failure, "%s:%u: a warp collective needs the full mask", f.file, f.line);
  return false;
}

SHIM_INLINE bool same_stop(const Fiber& a, const Fiber& b) {
  return a.line == b.line && a.stop == b.stop && a.file == b.file;
}

// step runs each live lane to its next stop, every lane handing over to the next directly.
SHIM_INLINE void step(Fiber* lanes, unsigned live, bool reversed) {
  Fiber* first = &scheduler;
  for (unsigned left = live; left;) {
    unsigned lane = reversed ? __builtin_ctz(left) : 31 - __builtin_clz(left);
    left ^= 1u << lane;
    lanes[lane].next = first;
    first = &lanes[lane];
  }
  jump(&scheduler, block.current = first);
}

// run_warp runs the live lanes until they have exited or wait at one barrier.
bool run_warp(Fiber* lanes, unsigned& live, bool reversed) {
  for (;; reversed = !reversed) {
    step(lanes, live, reversed);
    if (fault_signal) return report_fault();
    const Fiber* leader = nullptr;
    unsigned ballot = 0, stopped = 0;
    for (unsigned left = live; left; left &= left - 1) {
      unsigned lane = __builtin_ctz(left);
      const Fiber& f = lanes[lane];
      if (f.stop == Stop::exit) continue;
      if (!leader) leader = &f;
      if (!same_stop(*leader, f)) return report_divergence(*leader, f);
      block.values[lane] = f.value;
      ballot |= unsigned(f.value != 0) << lane;
      stopped |= 1u << lane;
    }
    block.ballot = ballot;
    block.live = live = stopped;
    if (!leader || leader->stop == Stop::barrier) return true;
    if (leader->stop == Stop::partial_mask) return report_mask(*leader);
    for (unsigned gone = ~live; gone; gone &= gone - 1) memset(&block.values[__builtin_ctz(gone)], junk_byte, sizeof(Word));
  }
}

bool run_block(const Kernel& kernel, bool reversed) {
  memset(kernel.shared_begin, junk_byte, kernel.shared_end - kernel.shared_begin);
  unsigned live[max_threads / warp_size] = {};
  const unsigned threads = block.threads.x * block.threads.y * block.threads.z;
  for (unsigned t = 0; t < threads; t++) {
    fibers[t].sp = stacks[t] + stack_bytes - return_address_bytes;
    fibers[t].pc = reinterpret_cast<void*>(kernel.thread);
    fibers[t].rank = t;
    live[t / warp_size] |= 1u << t % warp_size;
  }
  const unsigned warps = (threads + warp_size - 1) / warp_size;
  for (;; reversed = !reversed) {
    const Fiber* leader = nullptr;
    bool any = false;
    for (unsigned i = 0; i < warps; i++) {
      unsigned w = reversed ? warps - 1 - i : i;
      Fiber* lanes = fibers + w * warp_size;
      if (live[w] && !run_warp(lanes, live[w], reversed)) return false;
      if (!live[w]) continue;
      const Fiber& f = lanes[__builtin_ctz(live[w])];
      if (!leader) leader = &f;
      if (!same_stop(*leader, f)) return report_divergence(*leader, f);
      any |= block.ballot != 0;
    }
    if (!leader) return true;
    block.any = any;
  }
}

// run_grid returns null, or why the launch failed. The parity of turn picks the first order.
const char* run_grid(const Kernel& kernel, Index grid, Index threads, const void* const* params, unsigned turn) {
  *kernel.block = &block;
  block.current = &scheduler;
  block.params = params;
  block.grid = grid;
  block.threads = threads;
  Fiber* f = fibers;
  for (unsigned z = 0; z < threads.z; z++)
    for (unsigned y = 0; y < threads.y; y++)
      for (unsigned x = 0; x < threads.x; x++, f++) f->x = x, f->y = y, f->z = z;
  fault_signal = 0;
  launching = true;
  bool ok = true;
  Index& at = block.index;
  for (at.z = 0; ok && at.z < grid.z; at.z++)
    for (at.y = 0; ok && at.y < grid.y; at.y++)
      for (at.x = 0; ok && at.x < grid.x; at.x++) ok = run_block(kernel, turn++ & 1);
  launching = false;
  return ok ? nullptr : failure;
}

}  // namespace

// shim_launch is run_grid in one dimension, for a kernel whose only parameter is a struct.
SHIM_EXPORT const char* shim_launch(Kernel (*describe)(), unsigned grid, unsigned threads, const void* params,
                                    Word param_bytes, unsigned turn) {
  const Kernel kernel = describe();
  if (kernel.param_bytes != param_bytes) {
    snprintf(failure, sizeof failure, "the kernel takes %llu bytes of parameters and was given %llu",
             kernel.param_bytes, param_bytes);
    return failure;
  }
  return run_grid(kernel, {grid, 1, 1}, {threads, 1, 1}, &params, turn);
}

}  // namespace shim
