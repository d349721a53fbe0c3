// Memory that comes from, or goes to, other code: allocators, pinned copies and DLPack.
#include <complex>
#include <fuselage/dlpack.hpp>
#include <map>

#include "checks.hpp"

struct alignas(1024) aligned_page {
  int first;
};
FUSELAGE_STRUCT(aligned_page, first);

namespace {

/// Deals out one vector's memory, and never uses any twice.
struct arena_allocator : fl::allocator {
  void* allocate(std::size_t bytes, const fl::stream& on) override {
    CHECK(on.where() == arena.where());
    if (used + bytes > static_cast<std::size_t>(arena.size())) return nullptr;
    void* memory = arena.data() + std::exchange(used, used + (bytes + 255) / 256 * 256);
    live[memory] = bytes;
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, const fl::stream&) noexcept override {
    CHECK(live[memory] == bytes);
    live.erase(memory);
  }

  fl::vector<char> arena = fl::vector<char>(1 << 20);
  std::size_t used = 0;
  std::map<void*, std::size_t> live;
};

DLManagedTensor host_tensor(float* data, int dimensions, std::int64_t* shape, std::int64_t* strides, int* deletions) {
  return {{data, {kDLCPU, 0}, dimensions, {kDLFloat, 32, 1}, shape, strides, 0}, deletions, [](DLManagedTensor* self) {
            ++*static_cast<int*>(self->manager_ctx);
          }};
}

}  // namespace

TEST_CASE("vectors and temporaries come from the user's allocator, and go back to it") {
  const auto source = std::make_shared<arena_allocator>();
  const fl::vector<int> earlier{1, 2, 3};
  fl::set_allocator(source);
  fl::vector<int> x = earlier * 2;
  CHECK(static_cast<void*>(x.data()) == source->arena.data());
  x = x | fl::reverse();
  CHECK(source->used == 512);
  CHECK(source->live.size() == 1);
  CHECK_MENTIONS(message_of<fl::out_of_memory>([] { fl::vector<int>(1 << 20); }), "has no room for 4194304 bytes");
  ++source->used;
  CHECK_MENTIONS(message_of([] { fl::vector<int>(1); }), "Align each to 64 bytes");

  fl::set_allocator(nullptr);
  CHECK(x.to_host() == ints{6, 4, 2});
  x = fl::vector<int>(1);
  CHECK(source->live.empty());
}

TEST_CASE("items are aligned as their type asks, even beyond an allocation's alignment") {
  for (int size = 1; size <= 4; ++size) {
    const std::vector<aligned_page> items(size, aligned_page{size});
    const fl::vector<aligned_page> x(items);
    fl::vector<aligned_page> staged = fl::pinned<aligned_page>(size);
    fl::copy_async(fl::span(x.data(), size), fl::span(staged.data(), size));
    CHECK(staged[size - 1].first == size);
  }
}

TEST_CASE("pinned memory goes to the device and back with one wait") {
  fl::vector<int> staged = fl::pinned<int>(4);
  CHECK(staged.where() == fl::cpu());
  CHECK(staged.to_host() == ints(4, 0));
  std::fill_n(staged.data(), 4, 7);
  fl::vector<int> x(4);

  forget_errors();
  const fl::stream on;
  const std::int64_t waits = fl::counters().waits;
  fl::copy_async(staged, x, on);
  fl::eval(on, (x + fl::iota<int>(4)) | fl::store(x));
  fl::copy_async(fl::span(x).subspan(0, 3), fl::span(x).subspan(1), on);
  fl::copy_async(x, staged, on);
  fl::wait(on);
  CHECK(fl::counters().waits == waits + 1);
  CHECK(ints(staged.data(), staged.data() + 4) == ints{7, 7, 8, 9});
  CHECK_THROWS_AS(fl::copy_async(fl::span(x).subspan(1), staged), fl::size_mismatch);
}

TEST_CASE("a DLPack tensor shares a vector's memory, and outlives it") {
  DLManagedTensor* exported = nullptr;
  {
    fl::vector<fl::half> x = fl::iota<int>(4);
    exported = fl::to_dlpack(fl::span(x).subspan(1));
    CHECK(exported->dl_tensor.data == x.data() + 1);
    x = fl::vector<fl::half>(9);
  }
  const DLTensor& tensor = exported->dl_tensor;
  CHECK(tensor.device.device_type == (fl::default_device().is_gpu() ? kDLCUDA : kDLCPU));
  CHECK((tensor.ndim == 1 && tensor.shape[0] == 3 && tensor.dtype.code == kDLFloat && tensor.dtype.bits == 16));
  CHECK_MENTIONS(message_of([&] { fl::from_dlpack<fl::bfloat16>(exported); }),
                 "holds float16, and is imported as bfloat16");
  CHECK((fl::from_dlpack<const fl::half>(exported) | fl::sum()).get() == 6);

  const fl::vector<int> indices{4};
  CHECK_THROWS_AS(fl::to_dlpack(fl::eval(indices | fl::gather(indices))), fl::out_of_range);
  forget_errors();
}

TEST_CASE("a versioned tensor is read-only if its items are const, and is imported only as such") {
  fl::vector<float> x{1, 2, 3};
  for (fl::versioned_tensor* exported :
       {fl::to_dlpack_versioned(std::as_const(x)), fl::to_dlpack_versioned(fl::span<const float>(x))}) {
    CHECK((exported->version.major == 1 && exported->flags == 1));
    CHECK_MENTIONS(message_of([&] { fl::from_dlpack<float>(exported); }), "read-only");
    CHECK_MENTIONS(message_of([&] { fl::borrow_dlpack<float>(*exported); }), "read-only");
    CHECK(fl::borrow_dlpack<const float>(*exported).data() == x.data());
    CHECK(fl::from_dlpack<const float>(exported).to_host() == floats{1, 2, 3});
  }

  const fl::span all(x);
  fl::versioned_tensor* writable = fl::to_dlpack_versioned(all);
  CHECK(writable->flags == 0);
  writable->version = {2, 0};
  CHECK_MENTIONS(message_of([&] { fl::from_dlpack<float>(writable); }), "DLPack 2.x");
  writable->version = {1, 99};
  CHECK(fl::from_dlpack<float>(writable).data() == x.data());
  CHECK_MENTIONS(message_of([] { fl::from_dlpack<float>(static_cast<fl::versioned_tensor*>(nullptr)); }), "null");
}

TEST_CASE("the standard library's complex numbers are a complex tensor") {
  DLManagedTensor* exported = fl::to_dlpack(fl::vector<std::complex<float>>(1));
  CHECK((exported->dl_tensor.dtype.code == kDLComplex && exported->dl_tensor.dtype.bits == 64));
  CHECK(fl::from_dlpack<fl::complex<float>>(exported).size() == 1);
}

TEST_CASE("an export of either form has strides, and an empty one has no address") {
  const auto check = [](auto* full, auto* empty) {
    CHECK((full->dl_tensor.strides[0] == 1 && empty->dl_tensor.strides[0] == 1));
    CHECK((empty->dl_tensor.data == nullptr && empty->dl_tensor.shape[0] == 0));
    CHECK(fl::from_dlpack<int>(full).size() - fl::from_dlpack<int>(empty).size() == 2);
  };
  check(fl::to_dlpack(fl::vector<int>(2)), fl::to_dlpack(fl::vector<int>(0)));
  check(fl::to_dlpack_versioned(fl::vector<int>(2)), fl::to_dlpack_versioned(fl::vector<int>()));
}

TEST_CASE("an imported tensor is deleted once, after its last use") {
  float items[] = {0, 1, 2, 3, 4, 5, 6};
  std::int64_t shape[] = {2, 1, 3};
  std::int64_t strides[] = {3, 99, 1};
  int deletions = 0;
  DLManagedTensor tensor = host_tensor(items, 3, shape, strides, &deletions);
  tensor.dl_tensor.byte_offset = sizeof(float);
  {
    const auto total = fl::from_dlpack<float>(&tensor) | fl::sum();
    CHECK(total.get() == 21);
    CHECK(deletions == 0);
  }
  CHECK(deletions == 1);

  tensor = host_tensor(items, 0, nullptr, nullptr, &deletions);
  CHECK(fl::from_dlpack<float>(&tensor).size() == 1);
  shape[1] = 0;
  tensor = host_tensor(nullptr, 3, shape, strides, &deletions);
  CHECK(fl::from_dlpack<float>(&tensor).empty());
  CHECK(deletions == 3);
}

TEST_CASE("a strided tensor goes in and out with no copy") {
  float items[] = {0, 1, 2, 3, 4, 5};
  std::int64_t shape[] = {2, 3};
  std::int64_t upside_down_columns[] = {-1, 2};
  int deletions = 0;
  DLManagedTensor tensor = host_tensor(items + 1, 2, shape, upside_down_columns, &deletions);
  CHECK_MENTIONS(message_of([&] { fl::from_dlpack<float, 3>(&tensor); }), "has 2 dimensions, and is imported with 3");
  CHECK(fl::borrow_dlpack<const float, 2>(tensor.dl_tensor).to_host() == floats{1, 3, 5, 0, 2, 4});
  DLManagedTensor* again = nullptr;
  {
    const fl::tensor_span<float, 2> taken = fl::from_dlpack<float, 2>(&tensor);
    fl::eval((taken * 2) | fl::store(taken));
    again = fl::to_dlpack(taken.slice(1, 1, 3));
  }
  CHECK(items[5] == 10);
  CHECK(deletions == 0);
  CHECK(again->dl_tensor.data == items + 3);
  CHECK(longs(again->dl_tensor.shape, again->dl_tensor.shape + again->dl_tensor.ndim) == longs{2, 2});
  CHECK(longs(again->dl_tensor.strides, again->dl_tensor.strides + 2) == longs{-1, 2});
  again->deleter(again);
  CHECK(deletions == 1);

  const fl::tensor<float, 2> own(fl::shape{1, 2}, {7, 8});
  fl::versioned_tensor* fixed = fl::to_dlpack_versioned(own);
  CHECK_MENTIONS(message_of([&] { fl::from_dlpack<float, 2>(fixed); }), "read-only");
  CHECK(fl::from_dlpack<const float, 2>(fixed).data() == own.data());
}

TEST_CASE("a tensor that cannot be a span is refused, and stays the caller's") {
  float items[6] = {};
  std::int64_t shape[] = {2, 3};
  std::int64_t transposed[] = {1, 2};
  int deletions = 0;
  DLManagedTensor tensor = host_tensor(items, 2, shape, transposed, &deletions);
  const auto refusal = [&] { return message_of([&] { fl::from_dlpack<float>(&tensor); }); };
  CHECK_MENTIONS(refusal(), "Make it contiguous");
  tensor.dl_tensor.strides = nullptr;
  tensor.dl_tensor.device.device_type = kDLROCM;
  CHECK_MENTIONS(refusal(), "device type is 10");
  tensor.dl_tensor.device.device_type = kDLCUDA;
  CHECK_MENTIONS(refusal(), "a GPU that Fuselage cannot use");
  shape[0] = -2;
  CHECK_MENTIONS(refusal(), "extent 0 is -2");
  tensor.dl_tensor.shape = nullptr;
  CHECK_MENTIONS(refusal(), "no shape for its 2 dimensions");
  CHECK_THROWS_AS(fl::from_dlpack<float>(nullptr), fl::error);
  CHECK(deletions == 0);
}
