// nvml.c: NVML for a card that always draws 300 W, and whose energy counter steps every 100 ms.
#include <stdint.h>
#include <string.h>
#include <time.h>

enum { not_supported = 3 };

int nvmlInit(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text) { return strcpy(text, "580.1"), 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, long *gpu) { return *gpu = 1, 0; }
int nvmlDeviceGetPowerUsage(long gpu, unsigned *milliwatts) { return *milliwatts = 300000, 0; }
int nvmlDeviceGetClockInfo(long gpu, int which, unsigned *mhz) { return *mhz = 1980, 0; }
int nvmlDeviceGetTemperature(void) { return not_supported; }
int nvmlDeviceGetMemoryInfo_v2(void) { return not_supported; }
int nvmlDeviceGetCurrentClocksEventReasons(void) { return not_supported; }
int nvmlDeviceGetComputeRunningProcesses(void) { return not_supported; }
int nvmlDeviceGetFieldValues(void) { return not_supported; }

int nvmlDeviceGetTotalEnergyConsumption(long gpu, uint64_t *millijoules) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return *millijoules = (now.tv_sec * 10 + now.tv_nsec / 100000000) * 30000, 0;
}
