#include <shrike/core/memory.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include <shrike/core/system.h>

namespace shrike {
namespace {

constexpr Index kCacheLine = 64;
constexpr std::align_val_t kAlignment{kCacheLine};
// Pages cost nothing until they are touched.
constexpr Index kSharedRegionBytes = Index{256} << 20;
constexpr Index kOwnRegionBytes = Index{8} << 20;

constexpr Index kSmallestPooled = Index{16} << 10;
constexpr Index kLargestOwn = Index{2} << 20;
constexpr int kOwnPools = 64;

#ifdef SHRIKE_SANITIZE
constexpr bool kSanitized = true;  // the sanitizer guards only what `new` returns
#else
constexpr bool kSanitized = false;
#endif

// Best fit within large regions; freed neighbours merge, so memory serves any later size.
class alignas(kCacheLine) Pool {
 public:
  explicit Pool(Index region_bytes = kOwnRegionBytes) : region_bytes_(region_bytes) {
    regions_.reserve(16);
    gaps_.reserve(64);
  }

  std::byte* take(Index bytes) {
    const std::lock_guard lock(mutex_);
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->bytes >= bytes && (best == gaps_.end() || is_better(*gap, *best))) best = gap;
    }
    if (best == gaps_.end()) best = add_region(bytes);
    std::byte* taken = best->begin;
    best->begin += bytes;
    best->bytes -= bytes;
    if (best->bytes == 0) gaps_.erase(best);
    usage_.in_use += bytes;
    return taken;
  }

  void give_back(std::byte* begin, Index bytes) {
    const std::lock_guard lock(mutex_);
    const auto gap = add_gap({begin, bytes});
    merge_with_next(gap);
    if (gap != gaps_.begin()) merge_with_next(gap - 1);
    usage_.in_use -= bytes;
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    std::erase_if(regions_, [&](const Span& region) {
      if (std::erase(gaps_, region) == 0) return false;
      unmap_pages(region.begin, region.bytes + kCacheLine);
      usage_.reserved -= region.bytes;
      return true;
    });
    for (const Span& gap : gaps_) discard_pages(gap.begin, gap.bytes);
  }

  PoolUsage usage() {
    const std::lock_guard lock(mutex_);
    return usage_;
  }

 private:
  struct Span {
    std::byte* begin;
    Index bytes;
    bool operator==(const Span&) const = default;
    bool operator<(const Span& other) const { return begin < other.begin; }
  };
  using Gap = std::vector<Span>::iterator;

  // Of two empty regions the older is better: the newest may have pages that were never touched.
  bool is_better(const Span& a, const Span& b) const {
    if (a.bytes != b.bytes) return a.bytes < b.bytes;
    return std::find(regions_.begin(), regions_.end(), a) <
           std::find(regions_.begin(), regions_.end(), b);
  }

  Gap add_gap(const Span& span) {
    return gaps_.insert(std::lower_bound(gaps_.begin(), gaps_.end(), span), span);
  }

  Gap add_region(Index at_least) {
    // The unused last line keeps gaps of two adjacent regions from merging.
    const Index bytes = round_up(at_least + kCacheLine, region_bytes_) - kCacheLine;
    regions_.push_back({static_cast<std::byte*>(map_pages(bytes + kCacheLine)), bytes});
    usage_.reserved += bytes;
    return add_gap(regions_.back());
  }

  void merge_with_next(Gap gap) {
    const auto next = gap + 1;
    if (next == gaps_.end() || gap->begin + gap->bytes != next->begin) return;
    gap->bytes += next->bytes;
    gaps_.erase(next);
  }

  Index region_bytes_;
  std::mutex mutex_;
  std::vector<Span> regions_;
  std::vector<Span> gaps_;  // by address
  PoolUsage usage_;
};

// Working memory that one core has used is in its cache, and on a large processor another core
// takes longer to fetch it from there than from main memory. So each thread has a pool for that.
struct Pools {
  Pool shared{kSharedRegionBytes};
  Pool own[kOwnPools];
  std::atomic<unsigned> threads_seen = 0;

  template <class Body>
  void for_each(const Body& body) {
    body(shared);
    for (Pool& pool : own) body(pool);
  }
};

Pools& pools() {
  static Pools& instance = *new Pools;  // never destroyed: static tensors may outlive it
  return instance;
}

// A block's last spare bytes say which pool it is from.
Pool*& pool_of(void* memory, Index bytes) {
  return reinterpret_cast<Pool**>(static_cast<std::byte*>(memory) + spaced_size(bytes))[-1];
}

void* take_from(Pool& pool, Index bytes) {
  if (kSanitized) return ::operator new(bytes, kAlignment);
  void* memory = pool.take(spaced_size(bytes));
  pool_of(memory, bytes) = &pool;
  return memory;
}

}  // namespace

Index spaced_size(Index bytes) { return round_up(bytes, kCacheLine) + 5 * kCacheLine; }

void* take_from_pool(Index bytes) {
  thread_local Pool& own = pools().own[pools().threads_seen++ % kOwnPools];
  return take_from(bytes <= kLargestOwn ? own : pools().shared, bytes);
}

void give_back_to_pool(void* memory, Index bytes) {
  if (kSanitized) return ::operator delete(memory, kAlignment);
  pool_of(memory, bytes)->give_back(static_cast<std::byte*>(memory), spaced_size(bytes));
}

Allocation::Allocation(Index bytes, Source source)
    : bytes_(bytes), pooled_(source == kPool || bytes >= kSmallestPooled) {
  data_ = static_cast<std::byte*>(source == kPool ? take_from_pool(bytes)
                                  : pooled_       ? take_from(pools().shared, bytes)
                                                  : ::operator new(bytes, kAlignment));
}

Allocation::~Allocation() {
  if (pooled_) {
    give_back_to_pool(data_, bytes_);
  } else {
    ::operator delete(data_, kAlignment);
  }
}

Allocation::Allocation(Allocation&& other) noexcept { *this = std::move(other); }

Allocation& Allocation::operator=(Allocation&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(bytes_, other.bytes_);
  std::swap(pooled_, other.pooled_);
  return *this;
}

PoolUsage pool_usage() {
  PoolUsage total;
  pools().for_each([&](Pool& pool) {
    const PoolUsage usage = pool.usage();
    total.in_use += usage.in_use;
    total.reserved += usage.reserved;
  });
  return total;
}

void trim_pool() {
  pools().for_each([](Pool& pool) { pool.trim(); });
}

}  // namespace shrike
