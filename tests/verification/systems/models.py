"""Writes small DMN models."""

from xml.sax.saxutils import escape


def text(tag, content, attributes=""):
    return f"<{tag} {attributes}><text>{escape(content)}</text></{tag}>"


def table(inputs, rules, policy="UNIQUE", outputs=("<output/>",)):
    """Each rule is its input cells followed by its output cells."""
    policy, _, aggregation = policy.partition("+")
    columns = "".join(f"<input>{text('inputExpression', each)}</input>" for each in inputs)
    rows = "".join(
        "<rule>"
        + "".join(text("inputEntry", cell) for cell in rule[: len(inputs)])
        + "".join(text("outputEntry", cell) for cell in rule[len(inputs) :])
        + "</rule>"
        for rule in rules
    )
    attributes = f'hitPolicy="{policy}" aggregation="{aggregation}"'
    return f"<decisionTable {attributes}>{columns}{''.join(outputs)}{rows}</decisionTable>"


def expression(content):
    return text("literalExpression", content)


def decision(name, logic, *needs):
    links = "".join(
        f'<informationRequirement><requiredDecision href="#{need}-id"/></informationRequirement>'
        for need in needs
    )
    return f'<decision id="{name}-id" name="{name}">{links}{logic}</decision>'


def model(*parts):
    namespace = "https://www.omg.org/spec/DMN/20191111/MODEL/"
    return f'<definitions xmlns="{namespace}">{"".join(parts)}</definitions>'.encode()


def age_limit(limit):
    rules = [(f"< {limit}", '"wait"'), (f">= {limit}", '"screen"')]
    return model(decision("Advice", table(["age"], rules)))


def saved_by(tool, *parts):
    """A model with the attributes by which a tool signs its files."""
    signature = {
        "Camunda 7": 'namespace="http://camunda.org/schema/1.0/dmn"',
        "Camunda 8": 'namespace="http://camunda.org/schema/1.0/dmn" xmlns:modeler='
        '"http://camunda.org/schema/modeler/1.0" modeler:executionPlatform="Camunda Cloud"',
        "KIE": 'namespace="https://kie.apache.org/dmn/_1"',
        "Trisotech": 'namespace="http://www.trisotech.com/definitions/_1" exporter="DMN Modeler"',
    }[tool]
    return model(*parts).replace(b"<definitions ", f"<definitions {signature} ".encode())
