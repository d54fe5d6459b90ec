"""Which nodes a command is for: host files, exclusions and topologies."""

import pytest

TOPOLOGIES = """\
---
- topology: plain
  cluster_default: {plain}
  flat: true
- topology: fabric
  tree:
    switches:
      - switch: spine
        children: leaf[1-2]
      - switch: leaf1
        nodes: n[1-2]
      - switch: leaf2
        nodes: n[3-4]
- topology: racks
  cluster_default: {racks}
  block:
    block_sizes: [4]
    blocks:
      - block: rack1
        nodes: n[1-4]
"""


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("n1 4\n  n2\t4\n", ["n1", "n2"]),
        ("n1 4 all.q@n1 UNDEFINED\n", ["n1"]),
        ("192.0.2.1 192.0.2.[2-3]\n", ["192.0.2.1", "192.0.2.2", "192.0.2.3"]),
        ("192.0.2.1, n2\n", ["192.0.2.1", "n2"]),
        ("101 102\n", ["101", "102"]),
        ("192.0.2.1 192.0.2.2\n192.0.2.3 slots=2\n", ["192.0.2.1", "192.0.2.2", "192.0.2.3"]),
    ],
)
def test_a_count_of_slots_is_no_node(muster, text, nodes):
    assert muster.json("parse", "hosts", muster.write("hosts", text))["nodes"] == nodes


def test_etc_hosts_does_not_double_the_nodes(muster):
    hosts = muster.write("hosts", "# nodes\n192.0.2.1 n1\n")
    assert "hosts:2: an address and a name" in muster.error("parse", "hosts", hosts)


@pytest.mark.parametrize("slip", ["n03", "N3", "n3.example.org"])
def test_a_slip_in_an_exclusion_is_refused(muster, slip):
    said = muster.error("certify", "-w", "n[1-4]", "-x", f"n1,{slip}", "--dry-run")
    assert f"there is no node '{slip}'; did you mean 'n3'?" in said


@pytest.mark.parametrize(
    ("nodes", "excluded"),
    [("n[1-4]", "n30,m3"), ("n3,n03", "n03"), ("n3.a", "n3.b"), ("192.0.2.1", "192.0.2.2")],
)
def test_an_exclusion_may_name_other_nodes(muster, nodes, excluded):
    assert muster.run("certify", "-w", nodes, "-x", excluded, "--dry-run").returncode == 0


@pytest.mark.parametrize(
    ("defaults", "same"),
    [
        (
            {"plain": "true", "racks": "false"},
            "SwitchName=spine Switches=leaf[1-2]\n"
            "SwitchName=leaf1 Nodes=n[1-2]\nSwitchName=leaf2 Nodes=n[3-4]\n",
        ),
        ({"plain": "false", "racks": "True"}, "BlockName=rack1 Nodes=n[1-4]\n"),
    ],
)
def test_a_topology_yaml_reads_as_its_topology_conf(muster, defaults, same):
    newer = muster.write("topology.yaml", TOPOLOGIES.format(**defaults))
    older = muster.write("topology.conf", same)
    assert muster.json("parse", "topology", newer) == muster.json("parse", "topology", older)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("nodes: n[1-2]", "node: n[1-2]", "topology.yaml:11: unknown key 'node'"),
        ("switch: leaf2", "switch: leaf1", "topology.yaml:12: 'leaf1' is defined twice"),
        ("switches:", "switch:", "topology.yaml:5: its 'tree' has no list of 'switches'"),
    ],
)
def test_a_slip_in_a_topology_yaml_is_located(muster, right, wrong, message):
    text = TOPOLOGIES.format(plain="true", racks="false").replace(right, wrong)
    assert message in muster.error("parse", "topology", muster.write("topology.yaml", text))
