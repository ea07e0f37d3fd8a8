"""What a program can rely on. `python -m tests.release.surface OPENAPI.json > COMMIT.json` records a release's."""

import json
import sys
from pathlib import Path

import typer

from kgnli.cli.app import app


def commands():
    """Each command's arguments in order, and its flags."""
    found, waiting = {}, [("kgnli", typer.main.get_command(app))]
    while waiting:
        name, command = waiting.pop()
        waiting += [(f"{name} {own}", each) for own, each in getattr(command, "commands", {}).items()]
        options = [each for each in command.params if each.param_type_name == "option"]
        found[name] = {
            "arguments": [each.required for each in command.params if each not in options],
            "flags": {
                flag: {"switch": each.is_flag, "repeats": each.multiple, "required": each.required}
                for each in options
                for flag in (*each.opts, *each.secondary_opts)
            },
        }
    return dict(sorted(found.items()))


def routes(document):
    """From the OpenAPI document: what each route takes, with whether it is required, and the keys that it gives."""

    def keys(schema, prefix=""):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        found = keys(schema["items"], prefix) if "items" in schema else {}
        for name, inner in schema.get("properties", {}).items():
            found |= {prefix + name: name in schema.get("required", ())} | keys(inner, f"{prefix}{name}.")
        return found

    def body(part):
        return keys(part.get("content", {}).get("application/json", {}).get("schema", {}))

    return {
        f"{verb.upper()} {path}": {
            "takes": {each["name"]: each["required"] for each in route.get("parameters", ())}
            | body(route.get("requestBody", {})),
            "gives": sorted(body(route["responses"]["200"])),
        }
        for path, verbs in document["paths"].items()
        for verb, route in verbs.items()
    }


if __name__ == "__main__":
    served = routes(json.loads(Path(sys.argv[1]).read_text()))
    print(json.dumps({"commands": commands(), "routes": served}))
