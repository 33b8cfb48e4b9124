import ipaddress
import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cybercl
import lookalikes
from cybercl.data import lines
from cybercl.data.datasets import open_dataset

CASES = Path(__file__).with_name("cases")
ATTACKER = '[[rule]]\nlabel = "bad"\nsource = "203.0.113.0/24"\n'


def rules(text):
    Path("rules.toml").write_text(text)
    return "rules.toml"


def meets(rule, flow):
    """One rule on one flow, in plain Python."""
    hosts = [ipaddress.ip_address(flow[f"id.{side}_h"]) for side in ("orig", "resp")]
    ports = [flow["id.orig_p"], flow["id.resp_p"]]
    when = datetime(1970, 1, 1) + timedelta(seconds=flow["ts"])

    def within(host, networks):
        return any(host in ipaddress.ip_network(each, strict=False) for each in networks)

    def among(port, span):
        return int(span.split("-")[0]) <= port <= int(span.split("-")[-1])

    tests = {
        "label": lambda _: True,
        "source": lambda given: within(hosts[0], given),
        "destination": lambda given: within(hosts[1], given),
        "address": lambda given: within(hosts[0], given) or within(hosts[1], given),
        "source_port": lambda given: among(ports[0], given),
        "destination_port": lambda given: among(ports[1], given),
        "port": lambda given: among(ports[0], given) or among(ports[1], given),
        "protocol": lambda given: flow["proto"] == {6: "tcp"}.get(given, given),
        "start": lambda given: when >= datetime.fromisoformat(given),
        "end": lambda given: when < datetime.fromisoformat(given),
    }
    return all(tests[key](given) for key, given in rule.items())


@pytest.mark.parametrize("seed", range(3))
def test_rules_match_as_plain_python_does(read, monkeypatch, seed):
    monkeypatch.setattr(lines, "BLOCK", 20_000)
    rng, flows = np.random.default_rng(seed), lookalikes.zeek_flows(300, seed)
    hosts, made = [*flows["id.orig_h"], *flows["id.resp_h"]], []
    for number in range(150):
        networks = [
            f"{h}/{rng.choice([120, 128] if ':' in h else [21, 24, 32])}"
            for h in rng.choice(hosts, 2)
        ]
        day, port = rng.integers(14, 18), rng.choice([53, 443, 40_000])
        choices = {
            **dict.fromkeys(["source", "destination", "address"], networks),
            **dict.fromkeys(["source_port", "destination_port", "port"], f"{port}-{port * 3 // 2}"),
            "protocol": [6, "udp"][number % 2],
            "start": f"2024-03-{day}T10:00:00",
            "end": f"2024-03-{day + 1}T00:00:00",
        }
        keys = {rng.choice(list(choices)[:3]), *rng.choice(list(choices), 3)}
        made.append({"label": f"r{number}"} | {key: choices[key] for key in sorted(keys)})
    text = "".join(
        "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
        for rule in made
    )
    rows = read(lookalikes.zeek_log(Path("conn.log"), flows), rules=rules(text))
    expected = [
        next((rule["label"] for rule in made if meets(rule, flow)), "Benign")
        for flow in flows.to_dicts()
    ]
    assert rows["@label"].to_list() == expected
    assert "Benign" in expected and any(label[1:] >= "70" and len(label) == 3 for label in expected)


@pytest.mark.parametrize(
    "name",
    ["zeek-tsv.log", "suricata-eve.json", "nfdump-summary.csv", "aws-vpc.log", "cic-python.csv"],
)
def test_rules_work_on_every_kind_of_flow(read, name):
    expected = read(CASES / name)["@label"].replace({"scan": "bad", "flood": "bad"})
    assert read(CASES / name, rules=rules(ATTACKER))["@label"].equals(expected)
    assert read(CASES / name, rules=rules(ATTACKER), reader=open_dataset("mine").reader)[
        "@label"
    ].equals(expected)


def test_rules_on_a_plain_table_and_on_argus_flows(read):
    table = "srcip,dsport,size\n203.0.113.5,0x50,1\n203.0.113.5,22,1\n10.0.0.1,80,7\n"
    rows = read(table, rules=rules(ATTACKER + "destination_port = 80"))
    assert rows["@label"].to_list() == ["bad", "Benign", "Benign"]
    flows = lookalikes.argus_flows(300).drop("Label")
    host = next(each for each in flows["SrcAddr"] if each.count(".") == 3)
    read(flows.write_csv(), rules=rules(f'[[rule]]\nlabel = "bad"\nsource = "{host}"'))
    assert open_dataset("mine").labels["bad"] == (flows["SrcAddr"] == host).sum()


def test_the_summary_counts_each_rule_and_the_rest(cli):
    flows = pl.read_csv(CASES / "zeek-as-csv.csv").drop("label")
    flows.write_csv("conn.csv")
    text = ATTACKER + '[[rule]]\nlabel = "late"\nstart = 2030-01-01T01:00:00+01:00\n'
    told = cli("data", "import", "a", "conn.csv", "--rules", rules(text)).stdout
    assert "rule 1 (bad): 24\n  rule 2 (late): 0\n  the rest, as Benign: 36" in told
    told = cli("data", "import", "b", "conn.csv", "--rules", rules(f'rest = "drop"\n{text}')).stdout
    assert "dropped 36: no rule or alert labels it" in told
    told = cli("data", "import", "c", CASES / "zeek-as-csv.csv", "--rules", rules(text)).stdout
    assert "their own label: 36" in told


def test_a_zone_in_a_rule_is_made_utc(read):
    table = "time,size\n2024-03-14 08:59:59,1\n2024-03-14 09:00:00,1\n2024-03-15 00:00:00,1\n"
    text = '[[rule]]\nlabel = "bad"\nstart = 2024-03-14T10:00:00+01:00\nend = 2024-03-15\n'
    assert read(table, rules=rules(text))["@label"].to_list() == ["Benign", "bad", "Benign"]
    with pytest.raises(cybercl.UserError, match="line 5, column 'time'"):
        read(table + "soon,1\n", rules="rules.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ATTACKER + '[[rule]]\nlabel = "b"\nsource = "10.0.0.300"', "rule 2 source.*10.0.0.300"),
        (ATTACKER + "sorce_port = 1", "Did you mean 'source_port'"),
        (ATTACKER + "port = 70000", "neither a port nor a range"),
        (ATTACKER + "destination = []", "at least 1"),
        (ATTACKER + "start = 2024-03-02\nend = 2024-03-01", "end is not after"),
        ('[[rule]]\nlabel = "a"', "no condition"),
        ("[[rule]\n", "not a valid file of rules"),
        (ATTACKER * 1001, "at most 1000"),
        (ATTACKER, "--rules needs each row's source address"),
    ],
    ids=range(9),
)
def test_bad_rules_are_named(read, text, message):
    with pytest.raises(cybercl.UserError, match=message):
        read(CASES / "plain.csv", rules=rules(text))


def test_other_rules_are_other_parts(read):
    ids = set()
    for network in ("203.0.113.0/24", "192.0.2.10"):
        read(CASES / "zeek-tsv.log", rules=rules(ATTACKER.replace("203.0.113.0/24", network)))
        ids.add(open_dataset("mine").parts[0].id)
    assert len(ids) == 2


def eve_log(*records):
    Path("eve.json").write_text("".join(json.dumps(record) + "\n" for record in records))
    return Path("eve.json")


def test_alerts_label_suricatas_own_flows(read):
    def alert(flow, severity, category):
        about = {"severity": severity, "category": category, "signature": "A signature"}
        return lookalikes.eve("alert", flow, alert=about)

    flows = [lookalikes.eve("flow", number) for number in range(4)]
    for flow in flows[1:]:
        flow["flow"]["alerted"] = True
    log = eve_log(alert(1, 3, "Misc"), *flows, alert(1, 1, "Trojan"), alert(2, 2, ""))
    rows = read(log, alerts=log)
    assert rows["@label"].to_list() == ["Benign", "Trojan", "A signature", "alert"]
    assert not [name for name in rows.columns if "alert" in name]
    assert open_dataset("mine").parts[0].labelled["the alerts"] == 3
    with pytest.raises(cybercl.UserError, match="not a log of alerts"):
        read(log, alerts=CASES / "plain.csv")


def test_alerts_label_another_sensors_flows_by_their_ends_and_times(read):
    nine = 1_710_406_800
    flows = [
        (nine, "10.0.0.1", 5, "10.0.0.2", 80, "tcp", 100),  # The alert is on a late reply.
        (nine + 3600, "10.0.0.1", 5, "10.0.0.2", 80, "tcp", 100),  # The same ports, later.
        (nine - 60, "10.0.0.1", 5, "10.0.0.2", 80, "tcp", 1),  # And earlier.
        (nine, "10.0.0.1", 6, "10.0.0.2", 80, "tcp", 100),
        (nine, "2001:db8::1", 128, "2001:db8::2", 129, "icmp", 0),
    ]
    names = ["ts", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "duration"]
    table = pl.DataFrame(flows, names, orient="row").with_columns(conn_state=0, orig_pkts=1)
    reply = {"src_ip": "10.0.0.2", "src_port": 80, "dest_ip": "10.0.0.1", "dest_port": 5}
    ping = {"src_ip": "2001:0db8:0000:0000:0000:0000:0000:0001", "dest_ip": "2001:db8:0::2"}
    base = {"event_type": "alert", "alert": {"category": "Scan"}}
    log = eve_log(
        base | reply | {"timestamp": "2024-03-14T10:01:30.000000+0100", "proto": "TCP"},
        base | ping | {"timestamp": "2024-03-14T09:00:00.500000+0000", "proto": "IPv6-ICMP"},
    )
    labels = read(table.write_csv(), alerts=log)["@label"].to_list()
    assert labels == ["Scan", "Benign", "Benign", "Benign", "Scan"]


def test_labels_from_folders(cli):
    for number, folder in enumerate(["Normal", "scan", "flood"]):
        Path(folder).mkdir()
        Path(folder, "flows.csv").write_text(f"x,label\n{number},0\n9,1\n")
    cli("data", "import", "mine", *Path().glob("*/flows.csv"), "--label-from", "folder")
    assert open_dataset("mine").labels == {"Benign": 2, "scan": 2, "flood": 2}
    Path("scan/flows.csv").write_text(Path("flood/flows.csv").read_text())
    words = ["data", "import", "b", *Path().glob("*/flows.csv"), "--label-from", "folder"]
    assert "under another label" in cli(*words, status=2).stderr


def test_labels_are_merged_and_renamed(cli):
    words = ["data", "import", "mine", CASES / "label-unknown.csv", "--replace"]
    cli(*words, "--rename", "SCAN=bad", "--rename", "flood=bad", "--rename", "Unknown=odd")
    assert open_dataset("mine").labels == {"Benign": 24, "bad": 24, "odd": 6}
    cli(*words, "--rename", "scan=Flood", "--rename", "Unknown=benign")
    assert {k.lower(): n for k, n in open_dataset("mine").labels.items()} == {
        "benign": 30,
        "flood": 24,
    }
    assert "Did you mean 'scan'" in cli(*words, "--rename", "scna=x", status=2).stderr
    assert "OLD=NEW" in cli(*words, "--rename", "scan", status=2).stderr


def test_a_label_that_may_be_benign_is_asked_about(read):
    text = "x,label\n1,normal\n5,Background\n2,abnormal\n"
    with pytest.raises(cybercl.UserError, match="Background"):
        read(text)
    labels = read(text, benign=["background", "normal"])["@label"].to_list()
    assert labels == ["Benign", "Benign", "abnormal"]


def unlabelled():
    Path("flows.csv").write_text("src_ip,bytes\n203.0.113.1,70\n10.0.0.1,9\n10.0.0.2,400\n")
    return Path("flows.csv")


def test_drop_leaves_rows_out_in_a_rule_and_in_any_letter_case(read):
    read(unlabelled(), rules=rules(ATTACKER.replace("bad", "Drop")))
    [part] = open_dataset("mine").parts
    assert (part.labels, part.dropped) == ({"Benign": 2}, {"a rule drops it": 1})
    read(unlabelled(), rules=rules('rest = "DROP"\n' + ATTACKER.replace("[[rule]]", "[rule]")))
    assert open_dataset("mine").labels == {"bad": 1}


def test_rest_below_a_rule_and_rules_that_match_nothing_are_explained(cli):
    words = ["data", "import", "mine", unlabelled(), "--rules"]
    refused = cli(*words, rules(ATTACKER + 'rest = "drop"'), status=2).stderr
    assert "rule 1: rest = ... must stand at the top" in " ".join(refused.split())
    assert "No row is an attack" in cli(*words, rules(ATTACKER.replace("203", "204"))).stdout


@pytest.mark.parametrize("scope", ["_", "nested"])
def test_rules_see_zeeks_addresses_however_json_scopes_them(read, scope):
    log, lines = CASES / "zeek-jsonl.log", []
    for flow in map(json.loads, log.read_text().splitlines()):
        ends = {key[3:]: flow.pop(key) for key in list(flow) if key.startswith("id.")}
        scoped = {"id": ends} if scope == "nested" else {f"id_{k}": v for k, v in ends.items()}
        lines.append(json.dumps(flow | scoped))
    rows = read("\n".join(lines), rules=rules(ATTACKER))
    assert rows.equals(read(log, rules=rules(ATTACKER))) and "bad" in rows["@label"]


def test_an_alert_whose_time_has_no_zone_still_labels_its_flow(read):
    ends = {"src_ip": "10.0.0.1", "src_port": 5, "dest_ip": "10.0.0.2", "dest_port": 6}
    alert = {"timestamp": "2024-03-15T10:00:01.5", "event_type": "alert", "proto": "TCP"}
    Path("eve.json").write_text(json.dumps(alert | ends | {"alert": {"category": "Scan"}}))
    flows = [f"2024-03-15 {hour}:00:00,10.0.0.1,5,10.0.0.2,6,{hour * 7}" for hour in (10, 12)]
    text = "\n".join([f"time,{','.join(ends)},bytes", *flows])
    assert read(text, alerts="eve.json")["@label"].to_list() == ["Scan", "Benign"]
