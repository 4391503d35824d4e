#include <shrike/detect/models/model_file.h>
#include <shrike/detect/train/exchange.h>
#include <shrike/detect/train/learner.h>
#include <shrike/ops/ops.h>
#include <shrike/tests/train/thread_team.h>
#include <shrike/tests/train/workshop.h>

namespace shrike::test {

using namespace detect;

namespace {

/// The identity, which runs `visit` when the backward pass comes by.
class Milestone : public Op {
 public:
  explicit Milestone(std::function<void()> visit) : visit_(std::move(visit)) {}
  std::string name() const override { return "milestone"; }
  Shape output_shape(const Tensors& inputs) const override { return inputs[0].shape(); }
  void forward(const Tensors& inputs, const Tensor& output, Tensors& /*saved*/) const override {
    output.copy_from(inputs[0]);
  }
  void backward(const Tensor& dy, const Tensors& /*saved*/, Gradients& gradients) const override {
    visit_();
    gradients.add(0, dy);
  }

 private:
  std::function<void()> visit_;
};

}  // namespace

TEST_CASE("gradients are summed during the backward pass, whichever ranks have them") {
  as_team(3, [](ThreadTeam& team) {
    NamedTensors parameters;
    for (const char* name : {"first", "unused", "frozen", "of rank 1", "last"}) {
      parameters.emplace_back(name, Tensor::ones({2}).set_requires_grad());
    }
    const auto p = [&](int i) { return parameters[i].second; };
    p(2).set_requires_grad(false);
    Index sent_early = 0;
    Tensor y = apply<Milestone>({p(0) * p(2)}, [&] { sent_early = team.sums_started; });
    if (team.rank() == 1) y = y * p(3);
    backward_together(sum(y * p(4)) * (1.0 + team.rank()), parameters, team, 2);

    CHECK(sent_early == 3);
    CHECK(p(0).grad().to_vector() == std::vector<float>{6, 6});
    CHECK(!p(1).grad().defined());
    CHECK(p(3).grad().to_vector() == std::vector<float>{2, 2});
    CHECK(p(4).grad().to_vector() == std::vector<float>{6, 6});
  });
}

TEST_CASE("ranks with uneven shares take the step of one process, and skip a bad one together") {
  // Equal pictures give every share the norm statistics of the whole; the labels differ.
  const Tensor pictures = random_uniform({1, 128, 128, 3}).expand({3, 128, 128, 3}).clone();
  const std::vector<data::Targets> targets = {
      {}, {{{{8, 8, 70, 60}, 0}, {{60, 50, 120, 126}, 1}}, {}}, {{{{20, 30, 40, 44}, 2}}, {}}};
  const TrainSettings settings{
      .freeze = 1, .precision = "f32", .optimizer = "sgd", .weight_decay = 0};
  for (const Family family : {Family::anchor_free, Family::anchor}) {
    const auto start = tiny_model(family);
    const auto after_step = [&](Team& team) {
      const Range own = share_of(3, team.size(), team.rank());
      data::Batch batch{pictures.slice(0, own.begin, own.end).clone(),
                        {targets.begin() + own.begin, targets.begin() + own.end},
                        own.size() / 3.0};
      Learner learner(start->clone(), settings, team);
      learner.set_pace({.learning_rate = 1, .bias_learning_rate = 1, .norm_momentum = 0.5});
      learner.learn(batch, false);
      const LossTerms terms = learner.learn(batch);
      CHECK(learner.step());
      if (team.rank() == team.size() - 1) batch.images.fill(NAN);
      learner.learn(batch);
      CHECK(!learner.step());
      return std::pair(terms, learner.model().clone());
    };
    const auto alone = after_step(Team::alone());
    std::array<std::unique_ptr<Model>, 2> models;
    as_team(2, [&](Team& team) {
      auto together = after_step(team);
      for (int i = 0; i < 3; ++i)
        CHECK(together.first[i] == doctest::Approx(alone.first[i]).epsilon(1e-3));
      models.at(team.rank()) = std::move(together.second);
    });
    CHECK((encode_model(*models[0]) == encode_model(*models[1])));
    const auto movement = [&](const Model& model) {
      Tensors parts;
      const NamedTensors before = start->parameters();
      for (const auto& [name, after] : model.parameters()) {
        parts.push_back((after - before[parts.size()].second).reshape({-1}));
      }
      return cat(parts);
    };
    CHECK(relative_error(movement(*models[0]), movement(*alone.second)) < 1e-3);
  }
}

TEST_CASE("a team that any rank stops resumes to the same files, and validates as one process") {
  Workshop shop(Family::anchor, "C2f_Faster");
  apply_settings(shop.settings, {{"batch", "4"}, {"val_period", "1"}, {"conf", "0"}});
  TrainResult result;
  const auto run = [&](const std::string& name, Index follower_stops_at) {
    const bool is_new = !std::filesystem::exists(shop.path() / name);
    as_team(3, [&](Team& team) {
      Recorder recorder;
      if (team.rank() == 2) recorder.stop_at = follower_stops_at;
      if (!team.leads()) return follow(team, recorder);
      result = is_new ? train(shop.settings, shop.path() / name, recorder, team)
                      : resume(shop.path() / name, recorder, {}, 1, team);
    });
  };
  run("broken", 3);
  CHECK(!result.best);
  run("broken", -1);
  run("unbroken", -1);
  CHECK((shop.files("broken") == shop.files("unbroken")));

  const data::Dataset dataset = data::load_dataset(shop.settings.data);
  const auto best = load_model(result.folder / kBestFile);
  const auto found_by = [&](Team& team) {
    Validator validator(dataset.split("val").samples, dataset.classes, {.detector = {.conf = 0}});
    validate_together(validator, *best, team);
    return validator.results();
  };
  set_thread_count(1);
  const Results expected = found_by(Team::alone());
  CHECK(!expected.back().empty());
  as_team(4, [&](Team& team) { CHECK((found_by(team) == expected)); });
}

TEST_CASE("a timed team ends together") {
  Workshop shop;
  apply_settings(shop.settings, {{"batch", "4"}, {"epochs", "auto"}, {"time", "0.3s"}});
  std::array<Recorder, 2> recorders;
  as_team(2, [&](Team& team) {
    if (!team.leads()) return follow(team, recorders[1]);
    CHECK(train(shop.settings, shop.path() / "run", recorders[0], team).best);
  });
  CHECK(recorders[0].steps == recorders[1].steps);
  CHECK(recorders[0].epochs.back().length == recorders[1].epochs.back().length);
}

}  // namespace shrike::test
