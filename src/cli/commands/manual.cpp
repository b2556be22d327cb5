// The man page is made from the commands' own descriptions, so it cannot fall behind them.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "cli/command.h"

namespace edgewise {
namespace {

constexpr const char* manual_head = R"(.TH EDGEWISE 1 "" "edgewise {}"
.SH NAME
edgewise \- find the least energy with which every tenant's SLO holds
.SH SYNOPSIS
.B edgewise
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
edgewise plans a small Kubernetes site from its demand history, replays the plan on held\-out demand
request by request, and applies it. To try it:
.PP
.nf
edgewise init \-\-example site
edgewise plan site/site.yaml \-o out
.fi
.PP
Every command takes
.BR \-\-json ,
.BI \-\-seed " N"
and
.BI \-\-threads " N"\fR.
Progress and warnings go to standard error.
.SH COMMANDS
)";

constexpr const char* manual_tail = R"(.SH EXIT STATUS
0: done. 2: bad input or usage. 3: done, but an SLO or target is missed. 1: anything else.
.SH FILES
.TP
.I /usr/share/doc/edgewise
The manual, in Markdown.
.TP
.I /usr/share/edgewise
JSON Schemas, examples, and the controller's manifests and hooks.
)";

std::string roff_text(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  return "\\&" + boost::replace_all_copy(text, "-", "\\-");
}

std::string manual_entry(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (command.output != OutputFolder::none) {
    flags.push_back({.name = "-o", .help = "Folder for the results", .value_name = "DIR"});
  }
  std::string entry = fmt::format(".SS {}\n{}.\n", command.name, roff_text(command.job));
  for (const Flag& flag : flags) {
    entry += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff_text(flag.name),
                         roff_text(flag.value_name), roff_text(flag.help));
  }
  return entry;
}

ExitStatus print_manual(const CommonOptions& /*common*/) {
  fmt::print(fmt::runtime(manual_head), EDGEWISE_VERSION);
  for (const Command& command : all_commands()) {
    fmt::print("{}", manual_entry(command));
  }
  fmt::print("{}", manual_tail);
  return ExitStatus::done;
}

}  // namespace

Command manual_command() {
  return {.name = "manual", .job = "Print the man page, for `man -l -`", .run = print_manual};
}

}  // namespace edgewise
