#include "core/device.hpp"
#include "core/fail.hpp"
#include "platform/job.hpp"

namespace kshard::detail::device {
namespace {

void expect_success(cudaError_t status) {
  if (status != cudaSuccess) abort_job(fmt::format("CUDA failed: {}", cudaGetErrorString(status)));
}

cudaEvent_t native(const EventHandle& event) { return static_cast<cudaEvent_t>(event.get()); }

}  // namespace

Index memory_bytes(const ExecutionSpace& instance) {
  return static_cast<Index>(instance.cuda_device_prop().totalGlobalMem);
}

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

Gpu describe_gpu(int number) {
  cudaDeviceProp properties{};
  expect_success(cudaGetDeviceProperties(&properties, number));
  return {properties.name, std::string(properties.uuid.bytes, uuid_bytes)};
}

int gpu_number(const ExecutionSpace& instance) { return instance.cuda_device(); }
bool is_same_instance(const ExecutionSpace& a, const ExecutionSpace& b) { return a.cuda_stream() == b.cuda_stream(); }

std::shared_ptr<const ExecutionSpace> make_instance(const ExecutionSpace& /*beside*/) {
  int lowest = 0;
  int highest = 0;
  expect_success(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t stream = nullptr;
  expect_success(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest));
  return {new ExecutionSpace(stream), [stream](const ExecutionSpace* instance) {
            delete instance;
            cudaStreamDestroy(stream);
          }};
}

void copy(const ExecutionSpace& instance, void* target, const void* source, Index bytes) {
  expect_success(
      cudaMemcpyAsync(target, source, static_cast<std::size_t>(bytes), cudaMemcpyDefault, instance.cuda_stream()));
}

void clear_last_error() { cudaGetLastError(); }

EventHandle make_event(bool is_timed) {
  cudaEvent_t event = nullptr;
  expect_success(cudaEventCreateWithFlags(&event, is_timed ? cudaEventDefault : cudaEventDisableTiming));
  return {event, [](cudaEvent_t dying) {
            if (Kokkos::is_initialized()) cudaEventDestroy(dying);
          }};
}

void record(const EventHandle& event, const ExecutionSpace& instance) {
  expect_success(cudaEventRecord(native(event), instance.cuda_stream()));
}

void hold_back(const ExecutionSpace& instance, const EventHandle& event) {
  expect_success(cudaStreamWaitEvent(instance.cuda_stream(), native(event), 0));
}

bool is_reached(const EventHandle& event) {
  const cudaError_t status = cudaEventQuery(native(event));
  if (status != cudaErrorNotReady) expect_success(status);
  return status == cudaSuccess;
}

void wait(const EventHandle& event) { expect_success(cudaEventSynchronize(native(event))); }

double seconds_between(const EventHandle& earlier, const EventHandle& later) {
  float milliseconds = 0;
  expect_success(cudaEventElapsedTime(&milliseconds, native(earlier), native(later)));
  return 1e-3 * milliseconds;
}

}  // namespace kshard::detail::device
