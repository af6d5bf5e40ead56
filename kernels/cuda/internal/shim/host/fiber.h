// fiber.h: what the scheduler and a kernel's shared object have in common.

#define SHIM_INLINE inline __attribute__((always_inline))
#define SHIM_EXPORT extern "C" __attribute__((visibility("default")))

namespace shim {

using Word = unsigned long long;
constexpr unsigned warp_size = 32;
constexpr unsigned char junk_byte = 0xA5;

enum class Stop : unsigned { exit, barrier, collective, partial_mask };

// A Site is a place in a kernel's source. As a default argument it names the caller.
struct Site {
  const char* file;
  unsigned line;
  SHIM_INLINE Site(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) : file(file), line(line) {}
};

struct Index {
  unsigned x, y, z;
};

// A Fiber is one CUDA thread. It fills one cache line.
struct alignas(64) Fiber {
  void *sp, *fp, *pc;  // read and written by jump
  Fiber* next;         // who runs when this one stops
  Word value;          // its operand at the stop
  const char* file;
  unsigned line;
  Stop stop;
  unsigned short x, y, z, rank;  // threadIdx, and its place in the block
};

// A Block is the block being run. Only one warp runs at a time, so one set of results serves all.
struct Block {
  Fiber* current;
  const void* const* params;
  char* dynamic_shared;
  Index index, threads, grid;
  bool any;               // whether a thread came to the last barrier with a non-zero operand
  unsigned live, ballot;  // the lanes in the last collective, and those with a non-zero operand
  Word values[warp_size];
};

// A Kernel is what a kernel's shared object exports.
struct Kernel {
  Word param_bytes;  // of all parameters, without padding between them
  void (*thread)();
  Block** block;
  char *shared_begin, *shared_end;
};

// jump suspends one fiber and resumes another. It declares every register lost, so the
// compiler saves just the live ones. It makes no call, which keeps return prediction intact.
SHIM_INLINE void jump(Fiber* from, Fiber* to) {
#if defined(__x86_64__)
  asm volatile(
      "leaq 1f(%%rip), %%rax\n"
      "movq %%rsp, (%0); movq %%rbp, 8(%0); movq %%rax, 16(%0)\n"
      "movq (%1), %%rsp; movq 8(%1), %%rbp; jmpq *16(%1)\n"
      "1:"
      : "+D"(from), "+S"(to)
      :
      : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
        "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
        "cc", "memory");
#elif defined(__aarch64__)
  register Fiber* x0 asm("x0") = from;
  register Fiber* x1 asm("x1") = to;
  asm volatile(
      "mov x2, sp; adr x3, 1f\n"
      "stp x2, x29, [x0]; str x3, [x0, 16]\n"
      "ldp x2, x29, [x1]; ldr x3, [x1, 16]; mov sp, x2; br x3\n"
      "1:"
      : "+r"(x0), "+r"(x1)
      :
      : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18",
        "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30", "v0", "v1", "v2", "v3", "v4",
        "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20",
        "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31", "cc", "memory");
#else
#error "fibers are written for amd64 and arm64"
#endif
}

}  // namespace shim
