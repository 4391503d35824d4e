#include <shrike/detect/models/model_file.h>

#include <fmt/core.h>

#include <utility>
#include <vector>

#include <shrike/core/error.h>
#include <shrike/core/sealed.h>
#include <shrike/core/system.h>
#include <shrike/data/image.h>
#include <shrike/data/text.h>
#include <shrike/data/yaml.h>
#include <shrike/detect/import/ultralytics.h>
#include <shrike/detect/infer/network.h>
#include <shrike/detect/models/constants.h>
#include <shrike/detect/models/scalars.h>
#include <shrike/nn/stored_graph.h>

namespace shrike::detect {

namespace {

using data::Yaml;
using data::yaml_quote;

std::string classes_to_json(const Model& model) {
  return fmt::format(
      R"({{"names":[{}],"ids":[{}]}})", data::join(model.class_names(), ",", yaml_quote),
      data::join(model.class_ids(), ",", [](Index id) { return std::to_string(id); }));
}

void read_classes(const Yaml& classes, Model& model) {
  std::vector<std::string> names;
  std::vector<Index> ids;
  for (const Yaml& name : classes.at("names").items()) names.push_back(name.as_text());
  for (const Yaml& id : classes.at("ids").items()) ids.push_back(id.as_integer());
  model.set_classes(std::move(names), std::move(ids));
}

std::string preprocessing_to_json(const Model& model) {
  return fmt::format(
      R"({{"image_size":{},"stride":{},"resize":"letterbox","padding":{},"channels":"RGB","divisor":255}})",
      model.image_size(), model.stride(), data::kPaddingGrey);
}

std::string constants_to_json(const Constants& constants) {
  const auto activation = [](const auto& entry) {
    return fmt::format(R"({}:"{}")", yaml_quote(entry.first), activation_name(entry.second));
  };
  const auto norm = [](const auto& entry) {
    return fmt::format(R"({}:{{"eps":{},"momentum":{}}})", yaml_quote(entry.first),
                       entry.second.eps, entry.second.momentum);
  };
  return fmt::format(R"({{"activations":{{{}}},"norms":{{{}}}}})",
                     data::join(constants.activations, ",", activation),
                     data::join(constants.norms, ",", norm));
}

Constants read_constants(const Yaml& stored) {
  Constants constants;
  for (const Yaml& entry : stored.at("activations").entries()) {
    constants.activations[entry.key()] = parse_activation(entry.as_text());
  }
  for (const Yaml& entry : stored.at("norms").entries()) {
    constants.norms[entry.key()] = {static_cast<float>(entry.at("eps").as_number()),
                                    static_cast<float>(entry.at("momentum").as_number())};
  }
  return constants;
}

// A model whose graph cannot be stored is still saved, for programs that have its blocks.
std::pair<std::string, std::string> graph_entry(const Model& model) {
  if (model.training()) return graph_entry(*model.clone());
  try {
    return {"graph", nn::store_graph(model.network_function(), Network::inputs(1, 1),
                                     model.stride(), model.state())};
  } catch (const Error& error) {
    return {"no_graph", error.what()};
  }
}

const std::string& metadata(const Safetensors& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  require(found != file.metadata.end(), "this file of Shrike's is not a model: it has no '", key,
          "'");
  return found->second;
}

// Names what people have in place of weights, from a file's first bytes.
void refuse_lookalikes(std::string_view start) {
  require(!start.empty(), "the file is empty");
  require(!start.starts_with("version https://git-lfs"),
          "this is only a Git LFS pointer; fetch the weights with `git lfs pull`");
  require(!start.starts_with("\x80\x02\x8a\x0a"),
          "this checkpoint is from before PyTorch 1.6; load it and save it again with a later one");
  require(start.size() > 8 && start[8] == '{',
          "this is neither a Shrike model (.safetensors) nor an Ultralytics checkpoint (.pt)");
}

}  // namespace

std::string encode_model(const Model& model, FloatStorage storage) {
  const std::string& name = model.table().name;
  return encode_sealed({.tensors = model.state(),
                        .metadata = {{"name", data::is_utf8(name) ? name : "model"},
                                     {"table", table_to_json(model.table())},
                                     {"constants", constants_to_json(constants_of(model))},
                                     {"classes", classes_to_json(model)},
                                     {"preprocessing", preprocessing_to_json(model)},
                                     graph_entry(model)}},
                       kModelVersion, storage);
}

std::unique_ptr<Model> decode_model(std::string_view bytes) {
  const Safetensors file = decode_sealed(bytes, kModelVersion);
  const auto json = [&](const std::string& key) { return Yaml::parse(metadata(file, key), key); };
  LayerTable table = parse_table(metadata(file, "table"), "its layer table");
  table.name = metadata(file, "name");
  for (Row& row : table.rows) row.line = 0;
  auto model = blank_model(std::move(table));
  model->load_state(file.tensors);
  set_constants(*model, read_constants(json("constants")));
  read_classes(json("classes"), *model);
  model->set_image_size(json("preprocessing").at("image_size").as_integer());
  model->eval();
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path, FloatStorage storage) {
  write_file(path, encode_model(model, storage));
}

std::unique_ptr<Model> load_model(const std::filesystem::path& path) {
  const std::string start = read_file(path, 32);
  try {
    if (start.starts_with("PK\x03\x04")) return import_ultralytics(path);
    refuse_lookalikes(start);
    return decode_model(read_file(path));
  } catch (const Error& error) {
    fail(path.string(), ": ", error.what());
  }
}

}  // namespace shrike::detect
