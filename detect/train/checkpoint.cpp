#include <shrike/detect/train/checkpoint.h>

#include <shrike/core/error.h>
#include <shrike/core/sealed.h>
#include <shrike/core/system.h>

namespace shrike::detect {
namespace {

constexpr std::string_view kKind = "run state";
constexpr int kVersion = 1;
constexpr std::string_view kAverage = "average";

/// The fields of the state under their names in the file's metadata.
std::vector<Setting> fields_of(RunState& state) {
  constexpr Setting::Limits kCount{0, 0x1p53};
  constexpr Setting::Limits kAny{-1e300, 1e300};
  return {{"epoch", &state.epoch, kCount},
          {"batch", &state.batch, kCount},
          {"steps", &state.steps, kCount},
          {"finished", &state.finished},
          {"loss_sum_0", &state.loss_sums.at(0), kAny},
          {"loss_sum_1", &state.loss_sums.at(1), kAny},
          {"loss_sum_2", &state.loss_sums.at(2), kAny},
          {"loss_count", &state.loss_count, kCount},
          {"learning_rate", &state.learning_rate, kAny},
          {"results", &state.results},
          {"best_epoch", &state.best_epoch, kCount},
          {"best_ap", &state.best_ap, kAny},
          {"setup_seconds", &state.setup_seconds, kAny},
          {"seconds", &state.seconds, kAny},
          {"threads", &state.threads, {1, 65536}},
          {"data_checksum", &state.data_checksum, kCount}};
}

}  // namespace

Checkpoint decode_checkpoint(std::string_view bytes) {
  Safetensors file = decode_sealed(bytes, kVersion);
  require(file.metadata["kind"] == kKind, "this is not the state of a training run");
  Checkpoint checkpoint{settings_from_yaml(file.metadata["settings"], "settings")};
  // A run that was saved without this setting trained at one size.
  checkpoint.settings.start_size = checkpoint.settings.start_size.value_or(1);
  for (const Setting& field : fields_of(checkpoint.state)) {
    field.read(file.metadata[std::string(field.name)]);
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (name == kAverage) {
      checkpoint.average.assign(reinterpret_cast<const char*>(tensor.data<std::uint8_t>()),
                                tensor.count());
    } else {
      checkpoint.learner.emplace_back(name, tensor);
    }
  }
  return checkpoint;
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  Safetensors file{
      checkpoint.learner,
      {{"kind", std::string(kKind)}, {"settings", settings_to_yaml(checkpoint.settings)}}};
  RunState state = checkpoint.state;
  for (const Setting& field : fields_of(state)) {
    file.metadata[std::string(field.name)] = field.written();
  }
  // The tensor is only read.
  char* average = const_cast<char*>(checkpoint.average.data());
  file.tensors.emplace_back(kAverage,
                            Tensor::borrow(average, {std::ssize(checkpoint.average)}, DType::u8));
  return encode_sealed(std::move(file), kVersion);
}

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  write_file(path, encode_checkpoint(checkpoint));
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    return decode_checkpoint(bytes);
  } catch (const Error& error) {
    fail(path.string(), ": ", error.what());
  }
}

}  // namespace shrike::detect
