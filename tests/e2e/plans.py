"""Fixed plans, which step once a second."""

FEEDBACK = {"requests": 1e9, "unavoidable": {"late": 0, "lost": 0}}
RATE_A_POD = 10


def kpa(window_s=2):
    return {"method": "kpa", "fallback_hpa": {"target_percent": 50, "min_replicas": 1},
            "settings": {"min_replicas": 1, "first_replicas": 1, "hold_s": 0, "feedback": FEEDBACK,
                         "rate_per_pod": RATE_A_POD, "window_s": window_s, "panic_ratio": 2}}


def static(replicas):
    return {"method": "static", "settings": {"replicas": replicas}}


def tuned_hpa(target_percent):
    return {"method": "tuned-hpa", "settings": {
        "target_percent": target_percent, "min_replicas": 1,
        "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}}}}


def reactive(delay_s=2):
    return {"method": "reactive",
            "settings": {"headroom_servers": 0, "delay_s": delay_s, "thrift": "per-core"}}


def plan(scalers, nodes, power=None, share=None, node_cpu=2, pod_cpu_m=500, **site):
    tenants = [{
        "name": name,
        "service": {"cpu_per_request": "10ms"},
        "pod": {"cpu_request": f"{pod_cpu_m}m", "cpu_limit": f"{pod_cpu_m}m", "memory": "64Mi"},
        "replicas": {"min": 1, "max": 12},
        "slo": {"latency": "1s"},
        "kubernetes": {"namespace": "web"},
        "queries": {key: f'{key}{{tenant="{name}"}}' for key in ("arrivals", "lost", "late")},
    } for name in scalers]
    return {
        "version": 1,
        "fitted": {"start": "2024-03-04T01:00:00Z", "end": "2024-03-07T00:00:00Z"},
        "policy": {
            "tenants": {name: {**one, "cpu_request_m": pod_cpu_m} for name, one in scalers.items()},
            "share": share or {"method": "preemptive", "settings": {}},
            "overcommit": {"method": "none"},
            "power": power or {"method": "always-on", "settings": {}},
        },
        "site": {
            "metrics": {"interval": "1s", "lag": "0s"},
            "servers": [{"nodes": nodes, "cpu": node_cpu, "memory": "16Gi", "boot": "1s",
                         "power": {"idle": "40W", "peak": "100W"}}],
            "tenants": tenants,
            **site,
        },
        "expected": {"saved_watts": 40, "tenants": {
            name: {"peak_rate": 50, "budget_spent": 0.5} for name in scalers}},
    }
