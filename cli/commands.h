#pragma once

#include <memory>
#include <vector>

#include <shrike/cli/command.h>

namespace shrike::cli {

// Each is defined in the file of its name; the last two in data_write.cpp.
std::unique_ptr<Command> demo_command();
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> val_command();
std::unique_ptr<Command> score_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> data_check_command();
std::unique_ptr<Command> data_split_command();
std::unique_ptr<Command> data_convert_command();

/// Every command, in the order of --help.
inline std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {demo_command, train_command, val_command, score_command, predict_command, explain_command,
        compare_command, info_command, export_command, bench_command, data_check_command,
        data_split_command, data_convert_command}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace shrike::cli
