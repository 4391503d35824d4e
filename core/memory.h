#pragma once

#include <cstddef>
#include <vector>

#include <shrike/core/index.h>

namespace shrike {

/// Uninitialised bytes from the memory pool, aligned to a cache line. The pool keeps what comes
/// back, so a loop that repeats its work soon stops asking the system for pages.
class Allocation {
 public:
  Allocation() = default;
  /// The C library recycles small blocks well, so they come from there unless `kPool` is given.
  enum Source { kBySize, kPool };

  explicit Allocation(Index bytes, Source source = kBySize);
  ~Allocation();
  Allocation(Allocation&& other) noexcept;
  Allocation& operator=(Allocation&& other) noexcept;

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  Index bytes_ = 0;
  bool pooled_ = false;
};

/// Working memory for a kernel.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(Index floats) : memory_(floats * Index{sizeof(float)}, Allocation::kPool) {}
  float* data() const { return reinterpret_cast<float*>(memory_.data()); }

 private:
  Allocation memory_;
};

/// The room that so many bytes are given. Maps often take a multiple of 4 KiB; a few spare lines
/// put them on different cache sets.
Index spaced_size(Index bytes);

void* take_from_pool(Index bytes);
void give_back_to_pool(void* memory, Index bytes);

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  explicit PoolAllocator(const PoolAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(take_from_pool(bytes(count))); }
  void deallocate(T* memory, std::size_t count) { give_back_to_pool(memory, bytes(count)); }
  static Index bytes(std::size_t count) { return static_cast<Index>(count * sizeof(T)); }
  bool operator==(const PoolAllocator&) const = default;
};

/// A working list for code that inference runs, which must not call `malloc`.
template <class T>
using ScratchVector = std::vector<T, PoolAllocator<T>>;

struct PoolUsage {
  Index in_use = 0;    // bytes
  Index reserved = 0;  // bytes of address space taken from the system
};

PoolUsage pool_usage();

/// Gives the pages that hold nothing back to the system.
void trim_pool();

}  // namespace shrike
