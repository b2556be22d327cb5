"""`init` finds each exporter's watts in a real Prometheus. The samples are generated."""

import json
import math
import pathlib
import tempfile
import urllib.parse

import yaml

import listed_cluster
import servers
import updated_site
from program import ProgramTest, run, run_json
from updated_site import DAY, HOUR, NOW

TIMES = range(NOW - 50 * HOUR, NOW + 2 * HOUR, 60)
NODES = ("node-0", "node-1", "node-2")
STANDBY = 6


def load(time_s):
    return 0.45 + 0.43 * math.sin(2 * math.pi * (time_s - NOW) / DAY)


def curve(busy):
    return 60 + 100 * busy * (2 - busy)


def hours_since_off(node, time_s):
    return (time_s - NOW) % DAY / HOUR - 16 if node == "node-2" else -1


def is_off(node, time_s):
    return 0 <= hours_since_off(node, time_s) < 4


def watts(node, time_s):
    """A boot draws much, and in the held-out hours all is doubled."""
    if is_off(node, time_s):
        return STANDBY
    is_booting = 4 <= hours_since_off(node, time_s) < 4.1
    return (115 if is_booting else curve(load(time_s))) * (2 if time_s > NOW - 13 * HOUR else 1)


def gauge(node, share=1, in_band=True):
    return [(t, share * watts(node, t)) for t in TIMES if not (in_band and is_off(node, t))]


def counter(node, value):
    return [(t, total) for t, total in servers.running_total(value, TIMES) if not is_off(node, t)]


def cpu_samples():
    series = {"calls_total": servers.running_total(lambda _: 1, TIMES)}
    for number, node in enumerate(NODES):
        labels = f'instance="10.0.0.{number}:10250",namespace="web",pod="p{number}",container="c"'
        series[f"container_cpu_usage_seconds_total{{{labels}}}"] = counter(
            node, lambda t: 8 * load(t))
    return series


def whole_servers():
    series = {}
    for number, node in enumerate(NODES):
        bmc = gauge(node, in_band=False)
        hwmon = f'node_hwmon_power_average_watt{{instance="10.0.0.{number}:9100",sensor="power1"'
        kepler = f'kepler_node_platform_joules_total{{exported_instance="{node}",source="acpi"'
        series.update({
            f'ipmi_dcmi_power_consumption_watts{{instance="10.9.0.{number}",node="{node}"}}': bmc,
            # The label `node` is the exporter's own.
            f'idrac_power_control_consumed_watts{{instance="{node}.bmc.test",node="node-0"}}': bmc,
            f'{hwmon},chip="lnxsybus:00_acpi000d:00"}}': gauge(node),
            f'{hwmon},chip="pci0000:00_0000:03:00_0"}}': gauge(node, 3),
            f'{kepler},mode="idle"}}': counter(node, lambda _: 60),
            f'{kepler},mode="dynamic"}}': counter(node, lambda t, node=node: watts(node, t) - 60),
        })
    return series


def other_series():
    """Parts of servers, estimates and unnamed BMCs; and the new Kepler, on one idle node."""
    series = {'kepler_platform_watts{node_name="node-1",source="redfish"}':
              [(t, 64) for t in TIMES]}
    for number, node in enumerate(NODES):
        joules = counter(node, lambda _: 30)
        series.update({
            f'node_rapl_package_joules_total{{node="{node}"}}': joules,
            f'kepler_node_platform_joules_total{{instance="{node}",mode="idle",'
            'source="trained_power_model"}': joules,
            f'ipmi_power_watts{{node="{node}",name="CPU Power"}}': gauge(node, 0.5),
            f'redfish_chassis_power_average_consumed_watts{{instance="10.9.0.{number}",'
            'node="node-0"}': gauge(node)})
    return series


class Power(ProgramTest):
    @classmethod
    def setUpClass(cls):
        root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.port, cls.other_port = (
            cls.enterClassContext(servers.prometheus(root / name, {**cpu_samples(), **series}))
            for name, series in (("whole", whole_servers()), ("other", other_series())))
        nodes = [listed_cluster.node(name) for name in NODES]
        for number, node in enumerate(nodes):
            node["status"]["addresses"] = [{"type": "InternalIP", "address": f"10.0.0.{number}"}]
        cls.kubeconfig = cls.enterClassContext(
            listed_cluster.kubeconfig(root, [*nodes, *updated_site.tenant("shop")]))

    def init(self, port, *flags):
        self.path = self.folder / "site.yaml"
        self.path.unlink(missing_ok=True)
        self.told = run_json("init", "--kubeconfig", self.kubeconfig, "--prometheus",
                             f"http://{servers.HOST}:{port}", "--query",
                             "shop=rate(calls_total[2m])", *flags, "-o", self.folder)
        self.site = yaml.safe_load(self.path.read_text())
        return self.site["servers"][0]["power"]

    def watts_by_label(self, time_s):
        form = urllib.parse.urlencode({"query": self.site["queries"]["power"], "time": time_s})
        reply = json.loads(servers.exchange(self.port, "POST", "/api/v1/query", form)[1])
        return sorted((*series["metric"].values(), float(series["value"][1]))
                      for series in reply["data"]["result"])

    def test_every_preset_gives_the_curve_and_one_series_a_node(self):
        for preset in ("ipmi", "redfish", "node-exporter", "kepler"):
            with self.subTest(preset):
                power = self.init(self.port, "--power-preset", preset)
                fitted = {"0%": power["idle"], **power["curve"]}
                self.assertEqual(list(fitted), [f"{tenth}%" for tenth in range(0, 90, 10)])
                for share, text in fitted.items():
                    self.assertAlmostEqual(int(text[:-1]), curve(int(share[:-1]) / 100), delta=2)
                self.assertAlmostEqual(int(power["peak"][:-1]), 160, delta=5)
                has_a_bmc = preset in ("ipmi", "redfish")
                self.assertEqual(power.get("standby"), f"{STANDBY}W" if has_a_bmc else None)
                then = NOW - 20 * HOUR
                self.assertEqual([(node, round(value / watts(node, then), 1))
                                  for node, value in self.watts_by_label(then)],
                                 [(node, 1) for node in NODES])

    def test_with_no_flag_nothing_need_be_typed_in(self):
        self.init(self.port)
        self.assertEqual(self.told["fill_in"], [])
        run("replay", self.path, status=(0, 3))

    def test_a_part_or_an_estimate_is_not_taken_for_the_whole(self):
        for preset in ("node-exporter", "ipmi"):
            power = self.init(self.other_port, "--power-preset", preset)
            self.assertEqual(power["idle"], "FILL_IN")
            self.assertIn("no watts of a whole server", str(self.told["warnings"]))
            self.assertNotIn("queries", self.site)

    def test_the_relabelling_of_a_bmc_is_explained(self):
        self.init(self.other_port, "--power-preset", "redfish")
        self.assertRegex(str(self.told["warnings"]), r'instance="10\.9\.0\.0".*relabel_configs')
        self.assertNotIn("queries", self.site)

    def test_a_meter_that_shows_no_slope_leaves_the_peak_open(self):
        self.assertEqual(self.init(self.other_port), {"idle": "64W", "peak": "FILL_IN"})
        self.assertIn("kepler_platform_watts", self.site["queries"]["power"])
        self.assertIn("not measured: node-0, node-2", str(self.told["warnings"]))

    def test_an_update_takes_a_new_meter_but_keeps_typed_watts(self):
        update = ["init", "--update", self.folder / "site.yaml", "--kubeconfig", self.kubeconfig,
                  "--prometheus", f"http://{servers.HOST}:{self.port}"]
        self.init(self.other_port, "--power-preset", "ipmi")
        blank = self.path.read_text()
        self.assertEqual(run_json(*update)["fill_in"], [])
        self.assertEqual(run_json(*update)["changes"], [])
        self.path.write_text(blank.replace("FILL_IN", "50W", 1).replace("FILL_IN", "200W"))
        told = run_json(*update)
        self.assertIn("queries.power", [change["place"] for change in told["changes"]])
        self.assertEqual([kept["yours"] for kept in told["kept"]],
                         [{"idle": "50W", "peak": "200W"}])
