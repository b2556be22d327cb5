#include "io/subprocess.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "support/scratch_folder.h"

namespace edgewise {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Seconds ample_s = 60;

std::string output_of_script(const std::string& script, Seconds timeout_s = ample_s) {
  return output_of({"sh", "-c", script}, {}, timeout_s);
}

auto fails_with(const char* words) {
  return ThrowsMessage<std::runtime_error>(HasSubstr(words));
}

TEST(Subprocess, PassesArgumentsAsTheyAreWithNoShell) {
  EXPECT_EQ(output_of({"printf", "%s|", "$HOME; *", "\"a b\"", "`c`"}, {}, ample_s),
            "$HOME; *|\"a b\"|`c`|");
}

TEST(Subprocess, DoesNotHandAFileThatIsNoProgramToAShell) {
  const ScratchFolder folder;
  const std::string file = folder.write("hook", "echo run by a shell\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  EXPECT_THAT([&] { output_of({file}, {}, ample_s); }, fails_with("it cannot be started"));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a zombie is left";
}

TEST(Subprocess, LooksForAProgramOnThePathAndNotInTheWorkingFolder) {
  const ScratchFolder folder;
  std::filesystem::permissions(folder.write("edgewise-test-plugin", "#!/bin/sh\n"),
                               std::filesystem::perms::owner_all);
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  EXPECT_THAT([] { output_of({"edgewise-test-plugin"}, {}, ample_s); },
              fails_with("no folder of the PATH"));
  std::filesystem::current_path(before);
}

TEST(Subprocess, AddsVariablesToItsOwnEnvironment) {
  setenv("EDGEWISE_KEPT", "own", 1);
  setenv("EDGEWISE_REPLACED", "own", 1);
  EXPECT_EQ(
      output_of({"printenv", "EDGEWISE_KEPT", "EDGEWISE_REPLACED", "EDGEWISE_NEW"},
                {{"EDGEWISE_REPLACED", "given"}, {"EDGEWISE_NEW", R"({"a":"b=c"})"}}, ample_s),
      "own\ngiven\n{\"a\":\"b=c\"}\n");
}

TEST(Subprocess, TellsAnExitStatusFromASignal) {
  EXPECT_THAT([] { output_of_script("exit 9"); }, fails_with("it exited with 9"));
  EXPECT_THAT([] { output_of_script("kill -9 $$"); }, fails_with("a signal ended it"));
  EXPECT_EQ(run_to_end({"sh", "-c", "kill -9 $$"}).status, 137);
  const Ended ended = run_to_end({"sh", "-c", "echo dropped; echo kept >&2; exit 3"});
  EXPECT_EQ(ended.status, 3);
  EXPECT_EQ(ended.messages, "kept\n");
}

TEST(Subprocess, TakesAMebibyteOfOutputAndNoMore) {
  EXPECT_EQ(output_of_script("head -c 1048576 /dev/zero").size(), 1U << 20);
  EXPECT_THAT([] { output_of({"yes"}, {}, ample_s); }, fails_with("printed too much"));
}

// A reader of a FIFO sees its end only once every process that writes to it has gone.
TEST(Subprocess, ATimeOutKillsTheWholeProcessGroup) {
  const ScratchFolder folder;
  const std::string fifo = folder.path() / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  auto heard = std::async(std::launch::async, [&] { return folder.read("fifo"); });
  EXPECT_THAT(
      [&] { output_of_script("(echo started; sleep 20; echo survived) >" + fifo + " & wait", 1); },
      fails_with("it ran for over 1s"));
  EXPECT_EQ(heard.get(), "started\n");
}

// The grandchild holds the pipe until it is given a line, which is only after the call has ended.
TEST(Subprocess, NeitherWaitsForAGrandchildNorKillsIt) {
  const ScratchFolder folder;
  const std::string fifo = folder.path() / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  EXPECT_EQ(output_of_script("exec 3<>" + fifo + "; read line <&3 & echo done"), "done\n");
  const int writer = open(fifo.c_str(), O_WRONLY | O_NONBLOCK);
  ASSERT_GE(writer, 0) << "the grandchild no longer has the FIFO open";
  EXPECT_EQ(write(writer, "\n", 1), 1);
  close(writer);
}

// Descriptor 3 is the folder that `ls` itself has opened.
TEST(Subprocess, ChildrenOfManyThreadsInheritOnlyTheStandardDescriptors) {
  const ScratchFolder folder;
  const std::ofstream without_close_on_exec(folder.path() / "recording");
  std::vector<std::future<std::string>> listings(16);
  for (auto& listing : listings) {
    listing = std::async(std::launch::async,
                         [] { return output_of({"ls", "/proc/self/fd"}, {}, ample_s); });
  }
  for (auto& listing : listings) {
    EXPECT_EQ(listing.get(), "0\n1\n2\n3\n");
  }
}

}  // namespace
}  // namespace edgewise
