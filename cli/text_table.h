#pragma once

#include <string>
#include <vector>

namespace shrike::cli {

/// A table for people and for their programs. Whatever a cell holds, it stays one cell of text.
struct TextTable {
  std::string for_terminal() const;
  std::string markdown() const;
  std::string csv() const;

  std::string alignment;                       // for each column, < or >
  std::vector<std::vector<std::string>> rows;  // the titles first
};

}  // namespace shrike::cli
