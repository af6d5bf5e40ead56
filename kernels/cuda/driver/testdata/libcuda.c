// libcuda.c: a driver for one imaginary GPU. It is compiled against the real cuda.h, which
// so decides its symbols, signatures and constants. Calls fail if an argument is not as expected.

#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE

enum { DEVICE = 7 };
#define CONTEXT ((CUcontext)0x1000000001)
#define STREAM ((CUstream)0x1000000002)
#define MODULE ((CUmodule)0x1000000003)
#define FUNCTION ((CUfunction)0x1000000004)

static __thread CUcontext current;
static int objects;  // made and not yet destroyed
static int ticks;

static CUresult made(int count) {
  if (current != CONTEXT) return CUDA_ERROR_INVALID_CONTEXT;
  objects += count;
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { return getenv("FAKE_CUDA_INIT") ? atoi(getenv("FAKE_CUDA_INIT")) : flags; }
CUresult cuDriverGetVersion(int *version) { return *version = 12040, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult error, const char **name) {
  return *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_OTHER", CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult error, const char **text) { return *text = "refused", CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int *count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = DEVICE + ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  REQUIRE(device == DEVICE);
  return strncpy(name, "Fake GPU", size), CUDA_SUCCESS;
}
CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device) {
  REQUIRE(device == DEVICE);
  return strncpy(id, "0000:3B:00.0", size), CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  REQUIRE(device == DEVICE);
  for (int i = 0; i < 16; i++) uuid->bytes[i] = 0x11 * i;
  return CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t *size, CUdevice device) {
  REQUIRE(device == DEVICE);
  return *size = 80ull << 30, CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE(device == DEVICE);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 8, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 6, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 132, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return *value = 50 << 20, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  REQUIRE(device == DEVICE);
  return *context = CONTEXT, CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  REQUIRE(device == DEVICE && objects == 0);
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return made(0); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  return *stream = STREAM, made(1);
}
CUresult cuStreamSynchronize(CUstream stream) {
  REQUIRE(stream == STREAM);
  return made(0);
}
CUresult cuStreamDestroy(CUstream stream) {
  REQUIRE(stream == STREAM);
  return made(-1);
}

CUresult cuMemGetInfo(size_t *available, size_t *total) { return *available = 5ull << 30, *total = 80ull << 30, made(0); }
CUresult cuMemAlloc(CUdeviceptr *p, size_t size) {
  if (size > 80ull << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  return *p = (CUdeviceptr)malloc(size), made(1);
}
CUresult cuMemFree(CUdeviceptr p) { return free((void *)p), made(-1); }
CUresult cuMemHostAlloc(void **p, size_t size, unsigned flags) {
  REQUIRE(flags == CU_MEMHOSTALLOC_DEVICEMAP);
  return *p = malloc(size), made(1);
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *p, void *host, unsigned flags) {
  REQUIRE(flags == 0);
  return *p = (CUdeviceptr)host, made(0);
}
CUresult cuMemFreeHost(void *p) { return free(p), made(-1); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t size, CUstream stream) {
  return memcpy((void *)dst, src, size), cuStreamSynchronize(stream);
}
CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t size, CUstream stream) {
  return memcpy(dst, (void *)src, size), cuStreamSynchronize(stream);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  REQUIRE(memcmp(image, "cu\0bin", 6) == 0);
  return *module = MODULE, made(1);
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  REQUIRE(module == MODULE && strcmp(name, "add") == 0);
  return *function = FUNCTION, made(0);
}
CUresult cuModuleUnload(CUmodule module) {
  REQUIRE(module == MODULE);
  return made(-1);
}

// The one kernel is that of add.cu.
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **params, void **extra) {
  REQUIRE(function == FUNCTION && gy == 1 && gz == 1 && by == 1 && bz == 1 && shared == 0 && !extra);
  struct {
    uint64_t *data, *threads, addend;
  } *p = params[0];
  for (unsigned i = 0; i < gx * bx; i++) p->data[i] += p->addend;
  *p->threads = bx;
  return cuStreamSynchronize(stream);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  REQUIRE(flags == CU_EVENT_DEFAULT);
  return *event = malloc(sizeof ticks), made(1);
}
CUresult cuEventDestroy(CUevent event) { return free(event), made(-1); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return *(int *)event = ticks++, cuStreamSynchronize(stream); }
CUresult cuEventSynchronize(CUevent event) { return made(0); }
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end) {
  return *ms = 0.25f * (*(int *)end - *(int *)start), made(0);
}

// Like the real library, this one keeps a symbol that the header has moved on from.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end) { return cuEventElapsedTime_v2(ms, start, end); }
#endif
