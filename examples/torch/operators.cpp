// Two operators for PyTorch, or any array library, behind a C interface. Tensors come by DLPack, so this needs no
// header of PyTorch or Python. fused_ops.py is the other half. It keeps the tensors, which are only borrowed here: a
// span that took one over would wait for the GPU before giving it back.
#include <exception>
#include <fuselage/dlpack.hpp>
#include <fuselage/fuselage.hpp>
#include <string>

namespace fl = fuselage;

namespace {

/// No exception may pass through C. Gives null, or a message that lasts until the thread's next call.
template <class Work>
const char* error_of(const Work& work) {
  thread_local std::string message;
  try {
    return work(), nullptr;
  } catch (const std::exception& thrown) {
    return (message = thrown.what()).c_str();
  }
}

fl::device device_of(const fl::versioned_tensor* tensor) {
  const DLDevice& where = tensor->dl_tensor.device;
  return where.device_type == kDLCUDA || where.device_type == kDLCUDAManaged ? fl::gpu(where.device_id) : fl::cpu();
}

}  // namespace

/// How far the running total of `scale * changes` lies below its peak so far: one kernel, which nothing waits for.
extern "C" [[gnu::visibility("default")]] const char* fused_drawdown(const fl::versioned_tensor* changes, float scale,
                                                                     const fl::versioned_tensor* out,
                                                                     CUstream_st* stream) {
  return error_of([&] {
    const auto total = (fl::borrow_dlpack<const float>(*changes) * scale) | fl::scan(fl::plus);
    const auto falls = (total | fl::scan(fl::maximum)) - total;
    fl::eval(fl::stream(stream, device_of(changes)), falls | fl::store(fl::borrow_dlpack<float>(*out)));
  });
}

/// The items above `limit`, in a new tensor. It waits for their number, so it cannot be captured.
extern "C" [[gnu::visibility("default")]] const char* fused_above(const fl::versioned_tensor* items, float limit,
                                                                  bool read_only, CUstream_st* stream,
                                                                  fl::versioned_tensor** result) {
  return error_of([&] {
    const auto is_above = [limit](auto v) { return v > limit; };
    fl::vector<float> kept =
        fl::eval(fl::stream(stream, device_of(items)), fl::borrow_dlpack<const float>(*items) | fl::filter(is_above));
    *result = read_only ? fl::to_dlpack_versioned(fl::span<const float>(kept)) : fl::to_dlpack_versioned(kept);
  });
}

/// For a result that no library has taken over.
extern "C" [[gnu::visibility("default")]] void fused_delete(fl::versioned_tensor* unused) { unused->deleter(unused); }
