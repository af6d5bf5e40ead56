// doctor.c: libcuda, NVML and CUPTI in one library, for two imaginary GPUs with the ailments
// that variables name. The packages that bind these libraries check them against the headers.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

// outcome is a call's status, or -1 to crash and -2 to hang.
static int outcome(const char *name) {
  int status = setting(name, 0);
  puts("noise from a library");
  if (status == -1) raise(SIGSEGV);
  while (status == -2) pause();
  return status;
}

int cuInit(void) { return outcome("FAKE_INIT"); }
int cuDriverGetVersion(int *version) { return *version = setting("FAKE_VERSION", 13000), 0; }
int cuGetErrorName(int error, const char **name) { return *name = "CUDA_ERROR_FAKE", 0; }
int cuGetErrorString(int error, const char **text) { return *text = "refused", 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Fake \033GPU %d", device), 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, 0x11 * device, 16), 0; }
int cuDeviceTotalMem_v2(size_t *size) { return *size = 80ull << 30, 0; }
int cuDeviceGetAttribute(int *value, int which) { return *value = which == 75 ? setting("FAKE_MAJOR", 9) : which == 76 ? 0 : 1024, 0; }
int cuDevicePrimaryCtxRetain(long *context, int device) { return *context = 1, device ? outcome("FAKE_SECOND") : 0; }
int cuMemAlloc_v2(long *p) { return *p = 1l << 40, 0; }
int cuMemHostAlloc(void **p, size_t size) { return *p = malloc(size), 0; }
int cuModuleLoadData(void) { return outcome("FAKE_LOAD"); }
int cuModuleGetFunction(long *function) { return *function = 1, 0; }
int cuGetExportTable(void) { return 801; }  // NVRTC calls it if there is a driver

// Unless it is blind, CUPTI finds one kernel with a start and an end at each flush.
static void (*request)(uint64_t **, size_t *, size_t *), (*complete)(void *, int, uint64_t *, size_t, size_t);
int cuptiActivityRegisterCallbacks(void *r, void *c) { return request = r, complete = c, 0; }
int cuptiActivityFlushAll(void) {
  uint64_t *record;
  size_t size, most;
  request(&record, &size, &most);
  record[0] = setting("FAKE_BLIND", 0) ? 0 : 10, record[2] = record[3] = 1;
  return complete(0, 0, record, size, 512), 0;
}
int cuptiActivityGetNextRecord(void *buffer, size_t valid, void **record) { return *record ? 12 : (*record = buffer, 0); }
int cuptiActivityEnable(void) { return outcome("FAKE_CUPTI"); }
int cuptiGetResultString(int result, const char **text) { return *text = "CUPTI_ERROR_FAKE", 0; }

// A handle is 1 for the first GPU and 2 for the second, which alone has company or is throttled.
int nvmlInit(void) { return outcome("FAKE_NVML"); }
int nvmlShutdown(void) { return 0; }
const char *nvmlErrorString(void) { return "refused"; }
int nvmlSystemGetDriverVersion(char *text) { return strcpy(text, "580.1"), 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, long *gpu) { return *gpu = 1 + (uuid[4] == '1'), 0; }
int nvmlDeviceGetPowerUsage(long gpu, unsigned *milliwatts) { return *milliwatts = 70000, 0; }
int nvmlDeviceGetClockInfo(long gpu, int which, unsigned *mhz) { return *mhz = 1980, 0; }
int nvmlDeviceGetTemperature(long gpu, int which, unsigned *degrees) { return *degrees = 41, 0; }
int nvmlDeviceGetMemoryInfo_v2(long gpu, uint64_t *memory) { return memory[4] = 100 << 20, 0; }
int nvmlDeviceGetCurrentClocksEventReasons(long gpu, uint64_t *mask) { return *mask = gpu == 2 ? setting("FAKE_REASONS", 0) : 1, 0; }
int nvmlDeviceGetComputeRunningProcesses(long gpu, unsigned *count) {
  unsigned room = *count;
  *count = gpu == 2 ? setting("FAKE_PROCESSES", 1) : 1;
  return room < *count ? 7 : 0;  // NVML_ERROR_INSUFFICIENT_SIZE
}
int nvmlDeviceGetFieldValues(void) { return 3; }  // NVML_ERROR_NOT_SUPPORTED
int nvmlDeviceGetTotalEnergyConsumption(void) { return 3; }
