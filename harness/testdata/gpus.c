// gpus.c: the driver's fake libcuda, with several small GPUs whose kernels do nothing.
//
// FAKE_GPUS has a letter for the model of each. CUDA_VISIBLE_DEVICES is honoured if it
// lists digits.

#include <cuda.h>
#include <stdio.h>

#undef cuDeviceTotalMem
#define cuDeviceTotalMem replaced_cuDeviceTotalMem
#define cuDriverGetVersion replaced_cuDriverGetVersion
#define cuDeviceGetCount replaced_cuDeviceGetCount
#define cuDeviceGet replaced_cuDeviceGet
#define cuDeviceGetName replaced_cuDeviceGetName
#define cuDeviceGetUuid_v2 replaced_cuDeviceGetUuid
#define cuModuleLoadData replaced_cuModuleLoadData
#define cuModuleGetFunction replaced_cuModuleGetFunction
#define cuLaunchKernel replaced_cuLaunchKernel
#include "../../kernels/cuda/driver/testdata/libcuda.c"
#undef cuDeviceTotalMem
#undef cuDriverGetVersion
#undef cuDeviceGetCount
#undef cuDeviceGet
#undef cuDeviceGetName
#undef cuDeviceGetUuid_v2
#undef cuModuleLoadData
#undef cuModuleGetFunction
#undef cuLaunchKernel

static int card;  // of the last cuDeviceGet

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return *count = visible ? (strlen(visible) + 1) / 2 : strlen(getenv("FAKE_GPUS")), CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  card = visible ? visible[2 * ordinal] - '0' : ordinal;
  return *device = DEVICE, CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return snprintf(name, size, "Fake %c", getenv("FAKE_GPUS")[card]), CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { return memset(uuid, card, sizeof *uuid), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem_v2(size_t *size, CUdevice device) { return *size = 64 << 20, CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule *module, const void *image) { return *module = MODULE, made(1); }
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return *function = FUNCTION, made(0);
}
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **params, void **extra) {
  return cuStreamSynchronize(stream);
}
