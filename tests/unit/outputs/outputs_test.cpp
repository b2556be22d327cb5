#include <gmock/gmock.h>

#include "io/output_folder.h"
#include "model/errors.h"
#include "outputs/report/report_page.h"
#include "support/scratch_folder.h"

namespace edgewise {
namespace {

std::ptrdiff_t entries_below(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::recursive_directory_iterator(folder), {});
}

TEST(Outputs, ReplaceTheirOwnFilesAndNoOthers) {
  const ScratchFolder folder;
  folder.write("events/a.csv", "old");
  folder.write("events/notes.txt", "mine");
  write_outputs(folder.path(), {{"events/a.csv", "new"}, {"b.json", "{}"}});
  EXPECT_EQ(folder.read("events/a.csv"), "new");
  EXPECT_EQ(folder.read("events/notes.txt"), "mine");
  EXPECT_EQ(entries_below(folder.path()), 4);
}

TEST(Outputs, ChangeNothingIfOneCannotBeWritten) {
  const ScratchFolder folder;
  folder.write("a.json", "old");
  folder.write("report.html/notes.txt", "mine");
  EXPECT_THROW(write_outputs(folder.path(), {{"a.json", "new"}, {"report.html", ""}}), InputError);
  EXPECT_ANY_THROW(
      write_outputs(folder.path(),
                    {{"a.json", "new"}, {std::string(250, 'z'), ""}, {std::string(300, 'z'), ""}}));
  EXPECT_EQ(folder.read("a.json"), "old");
  EXPECT_EQ(entries_below(folder.path()), 3);
}

TEST(ReportPage, KeepsUsersTextAsText) {
  const std::string name = "</script><script>alert(1)</script>";
  const std::string html =
      to_html({.title = name,
               .verdict = name,
               .answers = {name, name, name},
               .sections = {{.heading = name,
                             .paragraphs = {name},
                             .tables = {{{name}, {{name}}}},
                             .bullets = {name},
                             .plots = {{.title = name, .x = {0}, .lines = {{name, {1}}}},
                                       {.title = name, .x = {0, 1}, .lines = {{name, {1, 2}}}}}}}});
  EXPECT_THAT(html, testing::Not(testing::HasSubstr("<script>alert")));
  EXPECT_THAT(html, testing::HasSubstr("&lt;script&gt;alert"));
}

}  // namespace
}  // namespace edgewise
