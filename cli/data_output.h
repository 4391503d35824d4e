#pragma once

// What the `data` commands share.

#include <shrike/cli/command.h>
#include <shrike/data/dataset.h>

namespace shrike::cli {

/// A table with a column for each split and a row for each class.
void print_counts(std::ostream& out, const data::Dataset& dataset);
/// An object with `format`, `classes` and `splits`.
Json counts_json(const data::Dataset& dataset);

}  // namespace shrike::cli
