// libcuda.cc: a driver that runs on the host what libnvrtc.cc has built. It is compiled
// against the real cuda.h, which so decides its symbols, signatures and constants.
//
// As on a GPU, a kernel's fault is reported by the next wait, and by every call after it.

#include <dlfcn.h>
#include <sys/mman.h>
#include <time.h>

#include <map>

#include "folder.h"
#include "scheduler.cc"

#pragma GCC visibility push(default)
#include <cuda.h>

struct CUfunc_st {
  shim::Kernel kernel;
  int dynamic_shared = 48 << 10;
  unsigned launches = 0;
};
struct CUevent_st : timespec {};

namespace {
constexpr size_t memory_bytes = 64 << 20, page = 64 << 10;
constexpr int most_shared = 99 << 10;
alignas(16) char dynamic_shared[most_shared];
std::map<CUdeviceptr, size_t> allocations;
CUresult fault;
char context, stream;
}  // namespace

#define REQUIRE(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
// NVRTC calls this of any libcuda that it finds.
CUresult cuGetExportTable(const void** table, const CUuuid*) { return *table = nullptr, CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDriverGetVersion(int* version) { return *version = 13000, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult error, const char** name) {
  return *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_OTHER", CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult, const char** text) { return *text = fault ? shim::failure : "refused", CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { return snprintf(name, size, "simulated GPU"), CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice) { return snprintf(id, size, "0000:00:00.0"), CUDA_SUCCESS; }
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) { return *uuid = {}, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* size, CUdevice) { return *size = memory_bytes, CUDA_SUCCESS; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 8, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 6, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 2, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return *value = 1 << 16, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return *value = most_shared, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* c, CUdevice) { return *c = CUcontext(&context), fault; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return fault; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return fault; }
CUresult cuStreamCreate(CUstream* s, unsigned) { return *s = CUstream(&stream), fault; }
CUresult cuStreamSynchronize(CUstream) { return fault; }
CUresult cuStreamDestroy(CUstream) { return fault; }

CUresult cuMemGetInfo(size_t* available, size_t* total) { return *available = *total = memory_bytes, fault; }
CUresult cuMemAlloc(CUdeviceptr* p, size_t size) {
  char* start = static_cast<char*>(mmap(nullptr, size + 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (start == MAP_FAILED || mprotect(start + page, size, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
  *p = CUdeviceptr(memset(start + page, shim::junk_byte, size));
  return allocations[*p] = size, fault;
}
CUresult cuMemFree(CUdeviceptr p) {
  REQUIRE(allocations.count(p));
  return munmap(reinterpret_cast<char*>(p) - page, allocations[p] + 3 * page), allocations.erase(p), fault;
}
CUresult cuMemHostAlloc(void** p, size_t size, unsigned) { return *p = malloc(size), fault; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* p, void* host, unsigned) { return *p = CUdeviceptr(host), fault; }
CUresult cuMemFreeHost(void* p) { return free(p), fault; }
CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void* src, size_t size, CUstream) {
  return memcpy(reinterpret_cast<void*>(dst), src, size), fault;
}
CUresult cuMemcpyDtoHAsync(void* dst, CUdeviceptr src, size_t size, CUstream) {
  return memcpy(dst, reinterpret_cast<void*>(src), size), fault;
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  *module = CUmodule(dlopen((folder_of(static_cast<const char*>(code)) + "/module.so").c_str(), RTLD_NOW));
  return *module ? fault : CUDA_ERROR_INVALID_IMAGE;
}
CUresult cuModuleLoadDataEx(CUmodule* module, const void* code, unsigned count, CUjit_option* options, void** values) {
  REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  const CUresult result = cuModuleLoadData(module, code);
  if (result) snprintf(static_cast<char*>(values[0]), size_t(values[1]), "this code was not built here\nsecond line");
  return result;
}
CUresult cuModuleUnload(CUmodule module) { return dlclose(module), fault; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  void* describe = dlsym(module, ("shim_" + std::string(name)).c_str());
  if (!describe) return CUDA_ERROR_NOT_FOUND;
  return *function = new CUfunc_st{reinterpret_cast<shim::Kernel (*)()>(describe)()}, fault;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return *value = shim::max_threads, fault;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return *value = 0, fault;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return *value = function->dynamic_shared, fault;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= most_shared);
  return function->dynamic_shared = value, fault;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void** params, void** extra) {
  REQUIRE(gx && gy && gz && int(shared) <= f->dynamic_shared && s == CUstream(&stream) && !extra);
  if (fault) return fault;
  shim::block.dynamic_shared = static_cast<char*>(memset(dynamic_shared, shim::junk_byte, shared));
  if (shim::run_grid(f->kernel, {gx, gy, gz}, {bx, by, bz}, params, f->launches++)) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return *event = new CUevent_st, fault; }
CUresult cuEventDestroy(CUevent event) { return delete event, fault; }
CUresult cuEventRecord(CUevent event, CUstream) { return clock_gettime(CLOCK_MONOTONIC, event), fault; }
CUresult cuEventSynchronize(CUevent) { return fault; }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return *ms = (end->tv_sec - start->tv_sec) * 1e3 + (end->tv_nsec - start->tv_nsec) / 1e6, fault;
}

// Like the real library, this one keeps a symbol that the header has moved on from.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) { return cuEventElapsedTime_v2(ms, start, end); }
#endif
