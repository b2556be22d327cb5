"""The JSON Schemas against the examples, the reader and the program's own output."""

import json
import re

import jsonschema
import yaml

import small_site
from program import ROOT, ProgramTest, run, run_json

SITE, SUMMARY = (json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
                 for name in ("site", "summary"))


def maps_in(schema, wrap=lambda value: value):
    """Each map of the site file, with a function that puts a value in its place."""
    if "$ref" in schema:
        yield from maps_in(SITE["$defs"][schema["$ref"].split("/")[-1]], wrap)
    elif "items" in schema:
        yield from maps_in(schema["items"], lambda value: wrap([value]))
    elif "properties" in schema:
        yield schema, wrap
        for key, part in schema["properties"].items():
            yield from maps_in(part, lambda value, key=key: wrap({key: value}))


def closed(schema):
    """The same, but refusing any key that it does not name."""
    if not isinstance(schema, dict):
        return schema
    parts = {key: closed(part) for key, part in schema.items()}
    return {"additionalProperties": False, **parts} if "properties" in schema else parts


class Schemas(ProgramTest):
    def test_the_examples_follow_the_site_schema_and_faults_do_not(self):
        run("init", "--example", self.folder)
        for path in (*ROOT.glob("examples/learning/*.yaml"), ROOT / "examples/workloads.yaml",
                     ROOT / "benchmarks/plan/harbour.yaml", self.folder / "site.yaml"):
            site = yaml.safe_load(path.read_text())
            jsonschema.validate(site, SITE)
        for fault in ({"name": "=cmd|x"}, {"slo": {}}, {"replica": {}}, {"demand": {"scale": 2}}):
            with self.assertRaises(jsonschema.ValidationError):
                jsonschema.validate({**site, "tenants": [{**site["tenants"][0], **fault}]}, SITE)

    def test_the_reader_knows_the_same_keys_in_every_map(self):
        maps = list(maps_in(SITE))
        self.assertGreater(len(maps), 20)
        for schema, wrap in maps:
            (self.folder / "site.yaml").write_text(json.dumps(wrap({"qqqqqqqqqqqq": 1})))
            refusal = run("replay", self.folder / "site.yaml", status=2).stderr
            known = re.search("qqqq.*the choices are (.*)", refusal)
            self.assertEqual(set(known[1].split(", ")), set(schema["properties"]))

    def test_summaries_hold_no_key_that_their_schema_lacks(self):
        site = small_site.write_light_site(self.folder, ["shop"])
        plan = ["plan", site, "-o", self.folder, "--scale=hpa", "--overcommit=none"]
        keys = set()
        for command in (
            [*plan, "--runs=2", "--size", "--set=price_per_kwh=1", "--set=co2_per_kwh=1",
             "--set=tenants.shop.observed.latency=1s"],
            [*plan, "--set=servers.1.count=1"],
            [*plan, "--power=always-on", "--set=tenants.shop.current.replicas=8"],
            [*plan, "--set=tenants.shop.pod.memory=1Ti"],
            ["replay", ROOT / "examples/workloads.yaml"],
        ):
            summary = run_json(*command, status=(0, 3))
            jsonschema.validate(summary, closed(SUMMARY))
            keys.update(summary)
        self.assertEqual(keys, set(SUMMARY["properties"]))
