// Stands in for the CUDA back end in a build without the toolkit.
#include "kernels/engine.hpp"
#include "kernels/error.hpp"

namespace millrace {

GpuSurvey survey_gpus(bool /*try_device*/) { return {.obstacle = "this build has no CUDA back end"}; }

std::unique_ptr<Backend> make_gpu_backend(const Partition& /*partition*/, std::uint64_t /*budget_bytes*/) {
  throw DeviceError(survey_gpus().obstacle);
}

}  // namespace millrace
