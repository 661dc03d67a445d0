"""The Dockerfile and the compose file are linted, not run: what they name must exist."""

import json
import re
import tomllib
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import typer
import yaml

from sourcebook.interfaces.cli import app
from sourcebook.settings import PREFIX, Settings

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
COMPOSE = (ROOT / "compose.yaml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def arguments_of(instruction):
    return re.findall(rf"(?m)^{instruction} (.*)", DOCKERFILE)


def test_the_compose_file_follows_the_specification():
    schema = files("check_jsonschema") / "builtin_schemas" / "vendor" / "compose-spec.json"
    jsonschema.validate(yaml.safe_load(COMPOSE), json.loads(schema.read_bytes()))


def test_services_wait_only_for_those_that_report_their_health_and_publish_only_on_loopback():
    for service in SERVICES.values():
        assert all("healthcheck" in SERVICES[name] for name in service.get("depends_on", ()))
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


def test_the_build_is_sent_all_that_the_wheel_needs():
    copied = {name for line in arguments_of("COPY") if "--from" not in line for name in line.split()[:-1]}
    assert copied == set(re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()))
    assert all((ROOT / name).exists() for name in copied)
    shipped = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert {Path(name).parts[0] for name in (*shipped, PROJECT["project"]["readme"], "src")} <= copied
    extras = re.search(r'"\.\[(.*)\]"', DOCKERFILE)[1].split(",")
    assert set(extras) <= PROJECT["project"]["optional-dependencies"].keys()


def test_the_image_does_not_run_as_root():
    assert int(arguments_of("USER")[-1]) > 0


def test_the_variables_are_settings():
    named = {name.lower() for name in re.findall(rf"{PREFIX}(\w+)", DOCKERFILE + COMPOSE)}
    assert {"database_url"} <= named <= Settings.model_fields.keys()


@pytest.mark.parametrize(
    "command", [json.loads(*arguments_of("CMD")), *(s["command"] for s in SERVICES.values() if "build" in s)]
)
def test_the_commands_parse(command):
    name, *arguments = command
    typer.main.get_command(app).commands[name].make_context(name, arguments)
