#include <shrike/detect/blocks/faster_block.h>
#include <shrike/detect/blocks/fusion.h>
#include <shrike/detect/models/build_layer.h>
#include <shrike/detect/models/constants.h>
#include <shrike/ops/ops.h>
#include <shrike/tests/models/formula.h>

namespace shrike::test {
namespace {

using namespace detect;
using data::Yaml;

constexpr double kTolerance = 1e-3;

void record(Results& results, std::string_view label, const Tensors& tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) results[text(label, " ", i)] = tensors[i];
}

// The outputs in both modes, the gradients, and the statistics after one step.
void exercise(nn::Module& module, const Tensors& inputs, const std::function<Tensors()>& forward,
              Results& results) {
  for_each_module(module, [](const std::string& /*name*/, nn::Module& part) {
    if (auto* drop = dynamic_cast<nn::DropPath*>(&part)) drop->probability = 0;
  });
  module.eval();
  record(results, "eval", forward());

  module.train();
  for (const Tensor& x : inputs) x.set_requires_grad();
  const Tensors outputs = forward();
  record(results, "y", outputs);
  Tensor loss = Tensor::scalar(0);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    loss = loss + sum(outputs[i] * noise(text("dy ", i), outputs[i].shape()));
  }
  loss.backward();
  for (std::size_t i = 0; i < inputs.size(); ++i) results[text("dx ", i)] = inputs[i].grad();
  for (const auto& [name, parameter] : module.parameters()) results[name] = parameter.grad();
  for (const auto& [name, buffer] : module.buffers()) results[name] = buffer;
}

Row row_of(const Yaml& stored) {
  Row row = {.repeats = stored.items()[1].as_integer(), .module = stored.items()[2].as_text()};
  for (const Yaml& argument : stored.items()[3].items()) {
    row.args.push_back(argument.is_list() ? "[5, 9, 13]" : argument.as_text());
  }
  return row;
}

TEST_CASE("every block has PyTorch's values and gradients") {
  const Yaml cases = Yaml::load(test_file("models/cases/blocks.yaml"));
  for (const Yaml& stored : cases.items()) {
    std::vector<Level> levels;
    Tensors inputs;
    for (const Yaml& channels : stored.at("about").at("channels").items()) {
      levels.push_back({channels.as_integer(), 1});
      inputs.push_back(noise(text("x ", inputs.size()), {2, 14, 10, channels.as_integer()}));
    }
    const auto layer = build_layer({}, row_of(stored.at("about").at("row")), levels).layer;
    fill(*layer);
    Results results;
    exercise(
        *layer, inputs, [&] { return Tensors{layer->combine(inputs)}; }, results);
    check_digests(results, stored.at("expected"), kTolerance);
  }
}

TEST_CASE("both heads have PyTorch's values, gradients and candidates") {
  const std::vector<Level> levels = {{8, 8}, {24, 16}};
  AnchorFreeHead anchor_free(3, levels, 6);
  AnchorHead anchored(3, levels, {{{10, 13}, {33, 23}}, {{30, 61}, {59, 119}}});
  const std::map<std::string, Head*> heads = {{"anchor-free", &anchor_free},
                                              {"anchors", &anchored}};

  const Yaml cases = Yaml::load(test_file("models/cases/heads.yaml"));
  for (const Yaml& stored : cases.items()) {
    Head& head = *heads.at(stored.at("about").at("head").as_text());
    const Tensors inputs = {noise("x 0", {2, 6, 10, 8}), noise("x 1", {2, 3, 5, 24})};
    fill(head);
    head.eval();
    const Tensors maps = head.forward(inputs);
    const Tensors activated = head.activated(maps);
    Results results = {{"boxes", head.boxes(activated)}, {"scores", head.scores(activated)}};
    exercise(
        head, inputs, [&] { return head.forward(inputs); }, results);
    check_digests(results, stored.at("expected"), kTolerance);
  }
}

TEST_CASE("whole models have PyTorch's candidates") {
  const Yaml cases = Yaml::load(test_file("models/cases/models.yaml"));
  for (const Yaml& stored : cases.items()) {
    const auto model = build_model(stored.at("about").at("model").as_text(), {.classes = 3});
    fill(*model);
    model->eval();
    check_digests(candidates_of(*model), stored.at("expected"), 1e-4);
  }
}

TEST_CASE("the heads' biases start at their priors") {
  const AnchorFreeHead anchor_free(4, {{8, 16}}, 16);
  const NamedTensors parameters = anchor_free.parameters();
  const Results free(parameters.begin(), parameters.end());
  CHECK(relative_error(soft_argmax(free.at("cv2.0.2.bias").reshape({4, 16})),
                       Tensor::full({4}, 2)) < 0.01);
  CHECK(relative_error(free.at("cv3.0.2.bias"), Tensor::full({4}, std::log(5.0 / 4 / 1600))) <
        1e-6);

  // With 10,000 inputs the random part of a bias is within 0.01.
  const AnchorHead anchored(2, {{10000, 32}}, {{{1, 1}, {2, 2}}});
  const std::vector<float> bias = anchored.parameters().back().second.to_vector();
  const std::vector<double> prior = {0, 0, 0, 0, std::log(8.0 / 400), std::log(0.6), std::log(0.6)};
  REQUIRE(bias.size() == 14);
  for (std::size_t i = 0; i < bias.size(); ++i) CHECK(std::abs(bias[i] - prior[i % 7]) < 0.0101);
}

TEST_CASE("a FasterBlock drops its branch for about a tenth of the images, in training only") {
  default_rng() = Rng(1);
  FasterBlock block(8, Attention::none);
  const Tensor x = random_normal({400, 2, 2, 8});
  const auto unchanged = [&] {
    const std::vector<float> gaps = sum(abs(block(x) - x), {1, 2, 3}).to_vector();
    return std::count(gaps.begin(), gaps.end(), 0.0F);
  };
  CHECK(std::abs(unchanged() - 40) <= 18);  // three standard deviations
  block.eval();
  CHECK(unchanged() == 0);
}

TEST_CASE("bifpn ignores a map with a negative weight, and stays finite without any") {
  const BifpnFusion fusion(2);
  const Tensor weight = fusion.parameters().front().second;
  const Tensors maps = {noise("a", {1, 3, 3, 4}), noise("b", {1, 3, 3, 4})};
  weight.copy_from(Tensor::from({2}, {-1, 3}));
  CHECK(relative_error(fusion.combine(maps), maps[1]) < 1e-4);
  weight.fill(-1);
  CHECK(sum(abs(fusion.combine(maps))).item() == 0);
}

}  // namespace
}  // namespace shrike::test
