#include "survey/update/yaml_rewrite.h"

#include <gmock/gmock.h>

namespace edgewise {
namespace {

// The text after it is edited to read as `wanted`, which is checked too.
std::string edited_to(const std::string& text, const std::string& wanted,
                      const YamlComments& comments = {}) {
  const YamlSource source(text);
  const Json value = YamlSource(wanted).root().value;
  std::string result = source.edited(edits_toward(source, value, comments));
  EXPECT_TRUE(is_same_yaml(YamlSource(result).root().value, value)) << result;
  return result;
}

TEST(YamlRewrite, LeavesEveryByteOfWhatIsAsWanted) {
  const std::string text =
      "\xEF\xBB\xBF---\r\na:\xC2\xA0 &x 'it''s'  # caf\xE9\r\nb: >-  # folded\r\n  one\r\n  two\r\n"
      "c: [ *x , \"q\\\"]\", ]\r\nd:\r\ne: !!str ~";
  EXPECT_EQ(edited_to(text, text), text);
}

TEST(YamlRewrite, ReplacesScalarsOfEveryStyle) {
  EXPECT_EQ(edited_to("a: 'x''y' # 1\nb: |\n  p\n  q\nc: long\n  plain\nd:\ne: ~\nf: \"\\\"\"\n",
                      "{a: 1, b: 2, c: 3, d: 4, e: 5, f: 'a: b'}"),
            "a: 1 # 1\nb: 2\nc: 3\nd: 4\ne: 5\nf: 'a: b'\n");
}

TEST(YamlRewrite, GivesNewLinesTheFilesEndingsAndIndent) {
  EXPECT_EQ(edited_to("t:\r\n-   name: a\r\n    x: 1", "t: [{name: a, x: 1, y: 2}, {name: b}]"),
            "t:\r\n-   name: a\r\n    x: 1\r\n    y: 2\r\n\r\n- name: b\r\n");
}

TEST(YamlRewrite, AddsAndRemovesInBrackets) {
  EXPECT_EQ(edited_to("s: {n: [a, b, c], m: {x: 1, y: 2}, o: [a], p: []}\n",
                      "s: {n: [b, d], m: {y: 2, z: 3}, o: [b], p: [c]}"),
            "s: {n: [b, d], m: {y: 2, z: 3}, o: [b], p: [c]}\n");
}

TEST(YamlRewrite, KeepsTheCommentsOfAKeyThatGoes) {
  EXPECT_EQ(edited_to("a:\n  # why\n  b: 1  # mine\n  c: 2  # init's\nd: 1  # old\n", "d: 2",
                      {{"a.c", ""}, {"d", "new"}}),
            "# why\n# mine\nd: 2  # new\n");
}

TEST(YamlRewrite, MovesAnAnchorWhoseItemGoes) {
  EXPECT_EQ(edited_to("s:\n  - name: a\n    p: &w {x: 1}\n  - name: b\n    p: *w\n  - name: c\n"
                      "    p: *w\n",
                      "s: [{name: b, p: {x: 1}}, {name: c, p: {x: 1}}]"),
            "s:\n  - name: b\n    p: &w {x: 1}\n  - name: c\n    p: *w\n");
}

TEST(YamlRewrite, ChangesNoValueThroughAnAnchor) {
  EXPECT_EQ(edited_to("a: &m\n  x: 1\n  y: 1\nb: *m\nc:\n  <<: *m\nd: *m\ne:\n  <<: *m\n",
                      "{a: {x: 2, y: 1}, b: {x: 1, y: 1}, c: {x: 1, y: 1}, d: {x: 2, y: 1}, "
                      "e: {y: 1}}"),
            "a: &m\n  x: 2\n  y: 1\nb: {<<: *m, x: 1}\nc:\n  <<: *m\n  x: 1\nd: *m\ne:\n"
            "  <<: {y: 1}\n");
}

}  // namespace
}  // namespace edgewise
