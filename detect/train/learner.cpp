#include <shrike/detect/train/learner.h>

#include <cmath>

#include <shrike/detect/train/exchange.h>
#include <shrike/nn/average.h>

namespace shrike::detect {
namespace {

enum Group : std::uint8_t { kWeights, kScales, kBiases, kGroups };

std::unique_ptr<nn::Optimizer> make_optimizer(const Model& model, const TrainSettings& settings) {
  std::vector<nn::ParameterGroup> groups(kGroups);
  groups[kWeights].weight_decay = static_cast<float>(settings.weight_decay.value());
  for (const auto& [name, parameter] : model.parameters()) {
    if (!parameter.requires_grad()) continue;
    const Group vectors = name.ends_with("bias") ? kBiases : kScales;
    groups[parameter.rank() > 1 ? kWeights : vectors].parameters.emplace_back(name, parameter);
  }
  if (settings.optimizer == "sgd") return std::make_unique<nn::Sgd>(std::move(groups));
  if (settings.optimizer == "muon") return std::make_unique<nn::Muon>(std::move(groups));
  return std::make_unique<nn::AdamW>(std::move(groups));
}

}  // namespace

Learner::Learner(std::unique_ptr<Model> model, const TrainSettings& settings, Team& team)
    : team_(team),
      model_(std::move(model)),
      average_(model_->clone()),
      precision_(precision_of(settings)),
      loss_(settings.loss),
      max_grad_norm_(settings.max_grad_norm),
      parameters_(model_->parameters()),
      statistics_(model_->buffers()) {
  model_->freeze(settings.freeze);
  model_->train();
  optimizer_ = make_optimizer(*model_, settings);
  for_each_module(*model_, [&](const std::string& /*name*/, nn::Module& module) {
    if (auto* norm = dynamic_cast<nn::BatchNorm*>(&module)) norms_.push_back(norm);
  });
  for (const auto& [name, values] : statistics_)
    good_statistics_.emplace_back(name, values.clone());
}

void Learner::set_pace(const Pace& pace) {
  std::vector<nn::ParameterGroup>& groups = optimizer_->groups();
  for (nn::ParameterGroup& group : groups) {
    group.learning_rate = static_cast<float>(pace.learning_rate);
    group.momentum = static_cast<float>(pace.momentum);
  }
  groups[kBiases].learning_rate = static_cast<float>(pace.bias_learning_rate);
  for (nn::BatchNorm* norm : norms_) norm->norm.momentum = static_cast<float>(pace.norm_momentum);
  average_decay_ = pace.average_decay;
}

LossTerms Learner::learn(const data::Batch& batch, bool last_of_step) {
  const UsePrecision use(precision_);
  LossSettings settings = loss_;
  settings.divisor = [&](double own) { return batch.share * at_least_one(team_.sum_of(own)); };
  Loss loss = detection_loss(*model_, model_->forward(batch.images), batch.targets, settings);
  if (team_.size() > 1 && last_of_step) {
    backward_together(loss.total, parameters_, team_);
    average_together(statistics_, batch.share, team_);
  } else {
    loss.total.backward();
  }
  for (double& term : loss.terms) term *= batch.share;
  team_.sum(loss.terms);
  for (const double term : loss.terms) summed_loss_ += term;
  return loss.terms;
}

bool Learner::step() {
  const double norm = nn::gradient_norm(parameters_);
  const bool sound = std::isfinite(norm + summed_loss_);
  if (sound) {
    optimizer_->step(nn::clipping_scale(norm, max_grad_norm_));
    nn::update_average(*average_, *model_, average_decay_);
    nn::copy_named(statistics_, good_statistics_);
  } else {
    nn::copy_named(good_statistics_, statistics_);
  }
  optimizer_->clear_grad();
  summed_loss_ = 0;
  return sound;
}

NamedTensors Learner::state() const {
  NamedTensors tensors = model_->state();
  for (const auto& [name, values] : optimizer_->state()) {
    tensors.emplace_back("optimizer." + name, values);
  }
  return tensors;
}

void Learner::restore(const NamedTensors& stored) {
  nn::copy_named(stored, state());
  nn::copy_named(statistics_, good_statistics_);
}

}  // namespace shrike::detect
