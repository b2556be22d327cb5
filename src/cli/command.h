#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/errors.h"

namespace edgewise {

// The flags that mean the same to every command that has them.
struct CommonOptions {
  bool json = false;
  std::uint64_t seed = 1;
  std::optional<std::filesystem::path> output;
};

struct WholeNumber {
  std::optional<int>* value = nullptr;
  int least = 0;
  int most = 0;
};

struct CommaSeparated {
  std::vector<std::string>* values = nullptr;
};

// A flag such as "--runs", or an argument such as "SITE". A plain vector takes a flag that repeats.
struct Flag {
  std::string name;
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
               CommaSeparated, WholeNumber>
      target;
  std::string help;
  std::string value_name;
  bool required = false;
};

enum class OutputFolder : std::uint8_t { none, optional, required };

// A command describes its flags, so that only main.cpp pays for compiling the parser. `run` owns
// what the flags point to.
struct Command {
  std::string name;
  std::string job;
  std::vector<Flag> flags;
  OutputFolder output = OutputFolder::none;
  std::function<ExitStatus(const CommonOptions&)> run;
};

std::vector<Command> all_commands();

}  // namespace edgewise
