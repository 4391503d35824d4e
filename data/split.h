#pragma once

#include <cstdint>
#include <vector>

#include <shrike/data/dataset.h>

namespace shrike::data {

/// For each sample, the position of the first that shows the same photograph: a file with the same
/// bytes, or one of Roboflow's copies, which are called <name>.rf.<hash>.jpg.
std::vector<Index> first_copies(const std::vector<const Sample*>& samples);

/// Shares of the images; train gets the rest.
struct Shares {
  double val = 0.2;
  double test = 0;
};

/// Pools the dataset's images and deals them into new splits. Each class is shared out like the
/// images, as far as its count allows, and copies of one photograph stay together.
Dataset resplit(Dataset dataset, const Shares& shares, std::uint64_t seed);

/// If there is no val split, moves a seeded fifth of train into a new one, adds a note to
/// `problems` and returns true. Copies of one photograph stay together.
bool ensure_validation_split(Dataset& dataset, std::uint64_t seed);

/// Sets aside again the images that `list` names, one path a line. Does nothing if the dataset has
/// a validation split of its own, or if the list is of other images.
void restore_validation_split(Dataset& dataset, const std::filesystem::path& list);

}  // namespace shrike::data
