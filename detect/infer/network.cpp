#include <shrike/detect/infer/network.h>

#include <shrike/core/error.h>
#include <shrike/core/json.h>
#include <shrike/core/sealed.h>
#include <shrike/core/system.h>
#include <shrike/data/image.h>
#include <shrike/nn/stored_graph.h>

namespace shrike::detect {
namespace {

std::shared_ptr<const Network> network_in(Safetensors file) {
  if (file.metadata.contains("no_graph")) {
    fail("this model runs only in programs that have its blocks, as ", file.metadata["no_graph"]);
  }
  require(file.metadata.contains("graph"),
          "this file holds no graph; `shrike export` writes a model file with one");
  try {
    const Json preprocessing = parse_json(file.metadata["preprocessing"], 1);
    const auto size_called = [&](const char* key) {
      const Json& size = preprocessing.at(key);
      require(size.is_number_unsigned() && size > 0 && size <= data::kMaxInputSide, "its ", key,
              " cannot be ", size.dump());
      return size.get<Index>();
    };
    const Index stride = size_called("stride");
    const Index image_size = size_called("image_size");
    const std::vector<std::string> names = parse_json(file.metadata["classes"], 2).at("names");
    const Index side = round_up(image_size, stride);
    return std::make_shared<const Network>(
        Network{nn::Compiled(nn::load_graph(file.metadata["graph"], std::move(file.tensors),
                                            Network::inputs(side, side))),
                stride, image_size, names});
  } catch (const Json::exception& error) {
    fail("the metadata is damaged: ", error.what());
  }
}

Safetensors unsealed(std::string_view bytes) {
  require(!bytes.starts_with("PK\x03\x04"),
          "this is a PyTorch checkpoint; `shrike export` turns it into a model file");
  return decode_sealed(bytes, kModelVersion);
}

}  // namespace

std::shared_ptr<const Network> decode_network(std::string_view bytes) {
  return network_in(unsealed(bytes));
}

std::shared_ptr<const Network> load_network(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  try {
    Safetensors file = unsealed(std::exchange(bytes, {}));  // the bytes go before the packing
    return network_in(std::move(file));
  } catch (const Error& error) {
    fail(path.string(), ": ", error.what());
  }
}

}  // namespace shrike::detect
