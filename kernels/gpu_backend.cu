// Finds the GPU, and instantiates every operator for it. This is the only file that nvcc compiles.
#include <string>

#include "kernels/cuda_executor.cuh"
#include "kernels/operators/backend.hpp"

namespace millrace {
namespace {

// If the driver can load this, the binary has code for the device.
__global__ void empty_kernel() {}

}  // namespace

GpuSurvey survey_gpus(bool try_device) {
  GpuSurvey survey{.built_in = true};
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count == 0) status = cudaErrorNoDevice;
  for (int device = 0; status == cudaSuccess && device < count; ++device) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, device);
    if (status != cudaSuccess) break;
    survey.devices.push_back(std::string(properties.name) + ", sm_" +
                             std::to_string(properties.major * 10 + properties.minor) + ", " +
                             describe_bytes(properties.totalGlobalMem));
  }
  cudaFuncAttributes attributes{};
  if (status == cudaSuccess && try_device) status = cudaFuncGetAttributes(&attributes, empty_kernel);
  if (status == cudaErrorInsufficientDriver) {
    survey.obstacle =
        "there is no NVIDIA driver, or it is older than CUDA " + std::to_string(CUDART_VERSION / 1000) + " needs";
  } else if (status != cudaSuccess) {
    survey.obstacle = cudaGetErrorString(status);
  }
  cudaGetLastError();
  return survey;
}

std::unique_ptr<Backend> make_gpu_backend(const Partition& partition, std::uint64_t budget_bytes) {
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, empty_kernel), "starting the GPU");
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "reading the device");
  const std::uint64_t ours = free - free / 8;  // The driver needs some as kernels are first launched.
  return std::make_unique<BackendOn<CudaExecutor>>(partition, std::min(budget_bytes, ours));
}

}  // namespace millrace
