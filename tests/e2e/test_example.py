from program import ProgramTest, run


class Example(ProgramTest):
    def test_it_never_overwrites_a_file_that_was_edited(self):
        run("init", "--example", self.folder)
        run("init", "--example", self.folder)
        (self.folder / "site.yaml").write_text("mine")
        self.assertIn("site.yaml", run("init", "--example", self.folder, status=2).stderr)
        self.assertEqual((self.folder / "site.yaml").read_text(), "mine")
