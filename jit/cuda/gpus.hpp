// All that the rest of the runtime knows of CUDA. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include <fuselage/device.hpp>
#include <fuselage/plan.hpp>
#include <memory>
#include <string>

#include "jit/backend.hpp"

namespace fuselage::detail::jit::cuda {

int device_count();

/// Empty if the GPU can be used.
std::string why_unusable(int ordinal);

std::unique_ptr<backend> make_backend(device where);

/// The GPU whose memory holds an address, or else the CPU.
device owner_of(const void* address);

/// An empty `target` is the default device's, or sm_90.
std::string ptx_of(const fusion::kernel& planned, const std::string& target);
kernel_resources resources_of(const fusion::kernel& planned, const std::string& target);

}  // namespace fuselage::detail::jit::cuda
