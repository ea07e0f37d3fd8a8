"""STIX 2 bundles, such as MITRE ATT&CK's."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import expecting, is_json, json_values
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.networks import Link, link_edges

_OF_THE_RECORD = re.compile(
    r"id|spec_version|created|modified|revoked|lang|external_references|granular_markings|object_marking_refs"
    r"|created_by_ref|extensions|x_mitre_(version|attack_spec_version|modified_by_ref|deprecated|contributors|aliases)"
)
_OF_A_RELATIONSHIP = ("type", "relationship_type", "source_ref", "target_ref")


def _recognises(source: Source) -> bool:
    return is_json(source) and bool(
        re.search(r'"id"\s*:\s*"[a-z-]+--[\da-fA-F]{8}-[\da-fA-F-]{27}"', source.head(1 << 16))
    )


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    nodes: dict[str, dict[str, Any]] = {}
    links = []
    with expecting("STIX", files[0]):
        latest = _latest(files)
        withdrawn = {key for key, each in latest.items() if each.get("revoked") or each.get("x_mitre_deprecated")}
        for key, each in latest.items():
            own = {name: value for name, value in each.items() if not _OF_THE_RECORD.fullmatch(name)}
            if not withdrawn.isdisjoint((key, each.get("source_ref"), each.get("target_ref"))):
                reading.dropped["revoked or deprecated"] += 1
            elif each["type"] == "relationship":
                qualifiers = {name: value for name, value in own.items() if name not in _OF_A_RELATIONSHIP}
                qualifiers = {name.replace("stop_time", "end_time"): value for name, value in qualifiers.items()}
                links.append(Link(each["source_ref"], each["target_ref"], qualifiers, each["relationship_type"]))
            elif each["type"] != "marking-definition":
                references = [name for name in own if name.endswith(("_ref", "_refs"))]
                for name in references:
                    ends = own.pop(name)
                    listed = [ends] if isinstance(ends, str) else ends
                    links += [Link(key, end, {}, name.rpartition("_")[0]) for end in listed if end not in withdrawn]
                nodes[key] = _node(each, own)
    return link_edges(nodes, links, str(files[0]), reading, needs_nodes=True)


def _latest(files: Sequence[Source]) -> dict[str, dict[str, Any]]:
    """A bundle may hold several versions of one object."""
    values = [value for source in files for _, value in json_values(source)]
    objects = [
        each for value in values for each in (value if isinstance(value, list) else value.get("objects", [value]))
    ]
    return {each["id"]: each for each in sorted(objects, key=lambda each: each.get("modified", ""))}


def _node(whole: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    references = whole.get("external_references", ())
    codes = [each["external_id"] for each in references[:1] if "external_id" in each]
    if "kill_chain_phases" in own:
        own["kill_chain_phase"] = [each["phase_name"] for each in own.pop("kill_chain_phases")]
    if "labels" in own:
        own["tag"] = own.pop("labels")
    name = own.pop("name", None) or own.pop("value", None)
    return own | {"name": name, "aliases": [*own.get("aliases", ()), *whole.get("x_mitre_aliases", ()), *codes]}


FORMAT = Format("stix", _recognises, _read)
