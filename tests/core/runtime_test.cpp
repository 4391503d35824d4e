// Memory, threads, random numbers and files.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include <shrike/core/memory.h>
#include <shrike/core/parallel.h>
#include <shrike/core/simd/isa.h>
#include <shrike/core/system.h>
#include <shrike/tests/support/support.h>

namespace shrike::test {
namespace {

TEST_CASE("live allocations never overlap, and all memory comes back") {
  const Index before = pool_usage().in_use;
  Rng rng(3);
  std::vector<std::pair<Allocation, Index>> slots(16);
  for (int step = 0; step < 400; ++step) {
    const Index slot = rng.integer(0, 15);
    auto& [memory, size] = slots[slot];
    if (size > 0) {
      CHECK(memory.data()[0] == std::byte(slot));
      CHECK(memory.data()[size - 1] == std::byte(slot));
    }
    size = rng.integer(1, 100'000);
    // Another thread's block must go back to that thread's pool.
    std::thread([&memory = memory, bytes = size, step] {
      memory = Allocation(bytes, step % 2 == 0 ? Allocation::kPool : Allocation::kBySize);
    }).join();
    CHECK(reinterpret_cast<std::uintptr_t>(memory.data()) % 64 == 0);
    std::fill_n(memory.data(), size, std::byte(slot));
  }
  slots.clear();
  CHECK(pool_usage().in_use == before);
  trim_pool();
  CHECK(pool_usage().reserved == 0);
}

#ifndef SHRIKE_SANITIZE  // which has no pool
TEST_CASE("a loop that needs several regions gets the same memory in every round") {
  const auto round = [] {
    const Allocation first(200 << 20), second(200 << 20), third(100 << 20);
    return std::vector<const void*>{first.data(), second.data(), third.data()};
  };
  const auto before = round();
  CHECK(round() == before);
}
#endif

TEST_CASE("parallel loops visit each index once and report the first failure") {
  set_thread_count(3);
  std::vector<int> visits(1001);
  parallel_ranges(1001, 10, [&](Index begin, Index end) {
    parallel_for(end - begin, [&](Index i) { visits[begin + i] += thread_count(); });
  });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 1001);
  CHECK(error_of([] { parallel_for(50, [](Index i) { require(i < 7, "task ", i); }); }) ==
        "task 7");
  set_thread_count(0);
  CHECK(thread_count() == usable_cores());
}

TEST_CASE("random streams repeat, differ by key and have the right moments") {
  CHECK(Rng({1, 2}).bits() == Rng({1, 2}).bits());
  CHECK(Rng({1, 2}).bits() != Rng({2, 1}).bits());
  Rng rng(4);
  const std::vector<float> x = random_normal({20000}, rng).to_vector();
  CHECK(std::abs(std::accumulate(x.begin(), x.end(), 0.0) / 20000) < 0.03);
  CHECK(std::abs(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 20000 - 1) < 0.04);
  std::vector<int> faces(3);
  for (int i = 0; i < 3000; ++i) ++faces.at(rng.integer(-1, 1) + 1);
  CHECK(*std::min_element(faces.begin(), faces.end()) > 900);
}

TEST_CASE("files are replaced whole, and failures name the file and the cause") {
  const TempFolder folder;
  const auto file = folder.write("a.txt", "old");
  write_file(file, "newer");
  CHECK(read_file(file) == "newer");
  CHECK(read_file(file, 3) == "new");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  CHECK(
      contains(error_of([&] { read_file(folder.path() / "b"); }), "b: cannot read: No such file"));
  CHECK(contains(error_of([&] { write_file(file / "c", ""); }), "c: cannot write"));
}

TEST_CASE("usable memory is the tightest limit of a control group and of those above it") {
  const TempFolder root;
  root.write("proc/self/cgroup", "0::/user/job\n");
  root.write("sys/fs/cgroup/user/job/memory.max", "max\n");
  root.write("sys/fs/cgroup/user/memory.max", "5000\n");
  root.write("sys/fs/cgroup/other/memory.max", "10\n");
  CHECK(usable_memory(root.path()) == 5000);
  root.write("sys/fs/cgroup/memory.max", "4000\n");
  CHECK(usable_memory(root.path()) == 4000);
  // A container sees its own group at the top, whatever the path says.
  root.write("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000\n");
  CHECK(usable_memory(root.path()) == 6000);
}

TEST_CASE("a folder has one holder at a time") {
  const TempFolder folder;
  const auto take = [&] { const FolderLock lock(folder.path()); };
  {
    const FolderLock lock(folder.path());
    CHECK(contains(error_of(take), "in use"));
  }
  CHECK(error_of(take).empty());
}

TEST_CASE("an unknown instruction set is refused with the known ones") {
  CHECK(contains(error_of([] { set_isa("mmx"); }), "it has portable"));
}

}  // namespace
}  // namespace shrike::test
