import json
from dataclasses import replace

from imbforest_core.threshold.rules import Rule
from pages.parts.what_if.rule_step import ANSWERS
from pages.shell.sections import OPEN


def linked(app, name):
    """The widget that `pages.shell.linking` made under `name`, whichever edition it is."""
    [widget] = [node for node in app if str(getattr(node, "key", "")).partition("_")[2] == name]
    return widget


def set_rule(app, kind):
    """Under "What matters most?" or "More", whichever has it."""
    return linked(app, "whatif_answer" if kind in ANSWERS else "whatif_more").set_value(kind).run()


def set_q(app, q):
    """As a drag of the q control does, which AppTest cannot make."""
    visit = app.session_state["visit"]
    visit.analysis, visit.stale = replace(visit.analysis, rule=Rule("q", q)), None


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


def sent(app, name):
    """The data that the component called `name` was given."""
    (proto,) = [c.proto for c in app.get("bidi_component") if c.proto.component_name == name]
    return json.loads(proto.json)


def unfold(app, *questions):
    """Open the sections whose labels hold any of `questions`, or else all of them."""
    labels = [each.label for each in app.main.expander]
    wanted = {label for label in labels if any(part in label for part in questions or [""])}
    assert wanted, labels
    app.session_state[OPEN] = app.session_state[OPEN] | wanted
    assert not app.run().exception
    return app


def data_tab(app, name):
    app.session_state["data_tab"] = name
    return app.run()
