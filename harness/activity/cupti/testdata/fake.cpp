// fake.cpp: the part of CUPTI that package cupti uses, without a GPU. It is built
// against the real headers, so that it checks signatures, constants and layouts.
#include <cstddef>
#include <cstring>
#include <ctime>
#include <set>
#include <thread>

// The callback API is not used, and its header needs the CUDA compiler's.
#define __CUPTI_CALLBACKS_H__
typedef unsigned CUpti_CallbackId;
#include <cupti_activity.h>

namespace {
// CUPTI's clock is not ours, and the tests must notice if that is forgotten.
constexpr uint64_t clockLead = 3'600'000'000'000;
constexpr size_t slot = 512;

CUpti_BuffersCallbackRequestFunc request;
CUpti_BuffersCallbackCompleteFunc complete;
std::set<CUpti_ActivityKind> enabled;
uint8_t *buffer;
size_t size, used, dropped;
bool refusing;

void deliver() {
  if (buffer) std::thread([] { complete(nullptr, 0, buffer, size, used); }).join();
  buffer = nullptr;
}

template <class Record>
void emit(Record record, CUpti_ActivityKind kind, uint32_t correlation, uint64_t duration) {
  static_assert(sizeof record <= slot);
  if (!enabled.count(kind)) return;
  record.kind = kind;
  record.correlationId = correlation;
  record.streamId = 7;
  if (duration) cuptiGetTimestamp(&record.start);
  record.end = record.start + duration;
  if (used + slot > size) deliver();
  if (!buffer) {
    size_t most;
    request(&buffer, &size, &most);
    used = 0;
  }
  std::memcpy(buffer + used, &record, sizeof record);
  used += slot;
}

using Oldest = CUpti_ActivityKernel4;
using Kernel = CUpti_ActivityKernel9;
static_assert(offsetof(Oldest, name) == offsetof(Kernel, name));
}  // namespace

extern "C" {

void fakeKernel(uint32_t correlation, uint64_t duration) {
  Kernel k{};
  k.name = "_Z4scanIiEvPT_";
  k.gridX = 2, k.gridY = 3, k.gridZ = 5;
  k.blockX = 32, k.blockY = 4, k.blockZ = 2;
  k.registersPerThread = 40;
  k.staticSharedMemory = 1024, k.dynamicSharedMemory = 2048;
  k.localMemoryPerThread = 1, k.localMemoryTotal = 4096;
  emit(k, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation, duration);
}

// fakeMemory emits copies to, from and on the device, and a fill.
void fakeMemory(uint32_t correlation, uint64_t duration) {
  for (auto kind : {CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD}) {
    CUpti_ActivityMemcpy5 copy{};
    copy.copyKind = kind;
    copy.bytes = 1ull << 33;
    emit(copy, CUPTI_ACTIVITY_KIND_MEMCPY, correlation++, duration);
  }
  CUpti_ActivityMemset4 fill{};
  fill.value = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  fill.bytes = 64;
  emit(fill, CUPTI_ACTIVITY_KIND_MEMSET, correlation, duration);
}

void fakeDrop(size_t count) { dropped += count; }
void fakeRefuse(bool refuse) { refusing = refuse; }

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc r, CUpti_BuffersCallbackCompleteFunc c) {
  request = r, complete = c;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (refusing) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  enabled.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  enabled.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) deliver();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *start, size_t valid, CUpti_Activity **record) {
  uint8_t *next = *record ? reinterpret_cast<uint8_t *>(*record) + slot : start;
  if (next >= start + valid) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity *>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t *count) {
  *count = dropped;
  dropped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *now) {
  timespec t;
  clock_gettime(CLOCK_REALTIME, &t);
  *now = t.tv_sec * 1'000'000'000ull + t.tv_nsec + clockLead;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char **text) {
  *text = "another tool has it";
  return CUPTI_SUCCESS;
}
}
