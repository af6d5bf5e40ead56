// fake.cpp: the part of CUPTI that package cupti uses, without a GPU. It is built
// against the real headers, so that it checks signatures, constants and layouts.
#include <cstddef>
#include <cstring>
#include <ctime>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

// Of the callback API only cuptiSubscribe is used, and its header needs the CUDA compiler's.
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
bool refusing, zeroed;
std::recursive_mutex mutex;

// Where this thread's launches go, and its stack of external ids.
thread_local uint32_t device, context, stream = 7;
thread_local std::vector<uint64_t> tags;
constexpr auto tagKind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2;

uint64_t now() {
  uint64_t time;
  return cuptiGetTimestamp(&time), time;
}

// Until this time the buffer holds a launch that has not finished.
uint64_t busyUntil;

void deliver() {
  if (buffer) std::thread([] { complete(nullptr, 0, buffer, size, used); }).join();
  buffer = nullptr;
}

template <class Record>
void put(Record record, CUpti_ActivityKind kind, uint32_t correlation) {
  static_assert(sizeof record <= slot);
  if (!enabled.count(kind)) return;
  record.kind = kind;
  record.correlationId = correlation;
  if (used + slot > size) deliver();
  if (!buffer) {
    size_t most;
    request(&buffer, &size, &most);
    if (!zeroed || buffer[0] || std::memcmp(buffer, buffer + 1, size - 1)) std::terminate();
    used = 0;
  }
  std::memcpy(buffer + used, &record, sizeof record);
  used += slot;
}

template <class Record>
void emit(Record record, CUpti_ActivityKind kind, uint32_t correlation, uint64_t duration) {
  std::lock_guard lock(mutex);
  if (!tags.empty() && enabled.count(CUPTI_ACTIVITY_KIND_DRIVER)) {
    CUpti_ActivityExternalCorrelation tag{};
    tag.externalKind = tagKind, tag.externalId = tags.back();
    put(tag, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, correlation);
    tag.externalKind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, tag.externalId = 1;  // another tool's
    put(tag, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, correlation);
  }
  put(CUpti_ActivityAPI{}, CUPTI_ACTIVITY_KIND_DRIVER, correlation);
  record.deviceId = device, record.contextId = context, record.streamId = stream;
  if (duration) record.start = now();
  record.end = record.start + duration;
  if (record.end > busyUntil) busyUntil = record.end;
  put(record, kind, correlation);
}

static_assert(CUPTI_ACTIVITY_KIND_RUNTIME == 5);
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

// fakeMemory emits copies to, from and on the device, the same with arrays, one on the host, and a fill.
void fakeMemory(uint32_t correlation, uint64_t duration) {
  for (auto kind : {CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
                    CUPTI_ACTIVITY_MEMCPY_KIND_HTOA, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA,
                    CUPTI_ACTIVITY_MEMCPY_KIND_HTOH}) {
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

void fakePeerCopy(uint32_t correlation, uint64_t duration) {
  CUpti_ActivityMemcpyPtoP4 copy{};
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  copy.bytes = 128;
  copy.srcDeviceId = copy.srcContextId = copy.dstDeviceId = copy.dstContextId = 99;
  emit(copy, CUPTI_ACTIVITY_KIND_MEMCPY2, correlation, duration);
}

void fakePlace(uint32_t d, uint32_t c, uint32_t s) { device = d, context = c, stream = s; }
void fakeDrop(size_t count) { dropped += count; }
void fakeRefuse(bool refuse) { refusing = refuse; }

CUptiResult cuptiSubscribe(void **subscriber, void (*callback)(), void *) {
  if (!subscriber || !callback) return CUPTI_ERROR_INVALID_PARAMETER;
  return refusing ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value) {
  zeroed = attribute == CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER && *size == 1 && *static_cast<uint8_t *>(value);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc r, CUpti_BuffersCallbackCompleteFunc c) {
  request = r, complete = c;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  enabled.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  std::lock_guard lock(mutex);
  enabled.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  std::lock_guard lock(mutex);
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || now() >= busyUntil) deliver();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t id) {
  if (kind != tagKind) std::terminate();
  return tags.push_back(id), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t *id) {
  if (kind != tagKind || tags.empty()) std::terminate();
  return *id = tags.back(), tags.pop_back(), CUPTI_SUCCESS;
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
