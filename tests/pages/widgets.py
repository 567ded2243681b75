def linked(app, name):
    """The widget that `pages.shell.linking` made under `name`, whichever edition it is."""
    [widget] = [node for node in app if str(getattr(node, "key", "")).partition("_")[2] == name]
    return widget
