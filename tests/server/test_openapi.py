import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

EXAMPLES = 8
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def fuzz(caller, operation, mode):
    statuses = set()

    @given(operation.as_strategy(generation_mode=mode))
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    def send(case):
        response = case.call(base_url=caller.server.url, headers=caller.headers, timeout=120)
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    send()
    return statuses


def test_generated_requests_get_described_replies_and_no_5xx(server, caller):
    caller.ok("put", doc_id="policy:refunds", text="A refund carries no fees.")
    schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    schema.validate()
    schema.config.generation.update(with_security_parameters=False)
    # The operations that take a URL are left out: the server would connect to whatever was generated.
    # So are the operator's, which refuse a token before they look at the body.
    chosen = schema.include(method="POST").exclude(path_regex="-url$|/wiki/|/agent-files/|/doctor$")
    operations = [found.ok() for found in chosen.get_all_operations()]
    statuses = {
        status
        for operation in operations
        for mode in (GenerationMode if operation.body else [GenerationMode.POSITIVE])
        for status in fuzz(caller, operation, mode)
    }
    assert len(operations) > 15 and statuses >= {200, 400}
