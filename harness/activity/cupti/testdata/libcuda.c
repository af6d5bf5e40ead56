// libcuda.c: the driver package's imaginary GPU, made to report its launches to fake.cpp.
// It loads any module. The kernel "scale" is that of examples/gorgonia; others do nothing.

#define cuDriverGetVersion oldVersion
#define cuModuleLoadData loadOnlyAdd
#define cuModuleGetFunction getOnlyAdd
#define cuLaunchKernel launchOnlyAdd
#include "../../../../kernels/cuda/driver/testdata/libcuda.c"
#undef cuDriverGetVersion
#undef cuModuleLoadData
#undef cuModuleGetFunction
#undef cuLaunchKernel

#include <unistd.h>

void fakeKernel(uint32_t correlation, uint64_t duration);

#define SCALE ((CUfunction)0x2000000001)

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule *module, const void *image) { return *module = MODULE, made(1); }
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return *function = strcmp(name, "scale") ? FUNCTION : SCALE, made(0);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **params, void **extra) {
  static uint32_t correlation;
  fakeKernel(++correlation, 7000);
  for (uint64_t i = 0; function == SCALE && i < gx * bx && i < *(uint64_t *)params[1]; i++) (*(float **)params[0])[i] *= 2;
  usleep(7);
  return made(0);
}

CUresult cuMemcpyHtoD(CUdeviceptr dst, const void *src, size_t size) { return memcpy((void *)dst, src, size), made(0); }
CUresult cuMemcpyDtoH(void *dst, CUdeviceptr src, size_t size) { return memcpy(dst, (void *)src, size), made(0); }

// NVRTC asks any libcuda that it finds for private tables, and does not expect the call to be missing.
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return CUDA_ERROR_NOT_SUPPORTED; }
