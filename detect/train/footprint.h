#pragma once

// The memory that a run will need, worked out before it takes any.

#include <shrike/data/loader.h>
#include <shrike/detect/train/setup.h>
#include <shrike/detect/train/team.h>

namespace shrike::detect {

/// "300 MiB" or "1.5 GiB".
std::string format_bytes(double bytes);

/// Bytes of maps that the forward pass of one image [H, W, 3] leaves on the tape, from a trace.
/// The model must be frozen and in training mode, and the precision in use, as in the run.
double taped_bytes(const Model& model, const Shape& image);

/// An estimate of one process's peak memory, in bytes.
struct Footprint {
  double fixed = 0;        // program, labels, weights, optimiser, decoding and saving
  double per_image = 0;    // of the batch
  double train_cache = 0;  // to hold every image
  double val_cache = 0;
};

/// The model as for taped_bytes().
Footprint footprint_of(const Model& model, const TrainData& data, const TrainSettings& settings,
                       const data::LoaderSettings& loading, const Team& team);

/// Bytes for one process.
struct MemoryPlan {
  std::size_t train_cache = 0;
  std::size_t val_cache = 0;
  std::size_t peak = 0;
};

/// Shares out `memory`, which is that of this machine. An automatic cache gives way to the batch;
/// if the run does not fit even so, this throws with the batch size that would.
MemoryPlan plan_memory(const Footprint& footprint, const TrainSettings& settings,
                       Index train_images, std::size_t memory, const Team& team = Team::alone());

}  // namespace shrike::detect
