"""A lesson and its settings as the parameters of an address.

Streamlit can bind a widget to the address itself, but it writes the option's label there. Links
are handed out on paper, and must outlive any change of wording.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pages.parts.lessons import accuracy, balancing, costs, densities, event_types, luck, regions
from pages.parts.lessons.lesson import Control, Lesson, Scene, Values

LESSONS = {
    module.LESSON.key: module.LESSON
    for module in (accuracy, densities, costs, regions, event_types, balancing, luck)
}
NAMES = frozenset({"lesson", "view"}).union(
    *(scene.defaults for lesson in LESSONS.values() for scene in lesson.scenes)
)
"""On Lessons, these parameters are the lesson's."""


@dataclass(frozen=True)
class Place:
    lesson: Lesson
    scene: Scene
    values: Values

    def parameters(self) -> dict[str, str]:
        """The shortest address that gives this picture."""
        view = {} if self.scene is self.lesson.scenes[0] else {"view": self.scene.key}
        changed = {
            name: str(value)
            for name, value in self.values.items()
            if value != self.scene.defaults[name]
        }
        return {"lesson": self.lesson.key} | view | changed


def _option(control: Control, typed: str | None) -> Any:
    wanted: str | float | None
    try:
        wanted = float(typed or "")
    except ValueError:
        wanted = typed
    return next((option for option in control.options if option == wanted), control.default)


def read(parameters: Mapping[str, str]) -> Place:
    """The place that an address names. Whatever is missing or not on offer takes its default.

    >>> read({"lesson": "costs", "miss": "49.0", "alarm": "lots"}).parameters()
    {'lesson': 'costs', 'miss': '49'}
    """
    lesson = LESSONS.get(parameters.get("lesson", ""), accuracy.LESSON)
    scenes = {scene.key: scene for scene in lesson.scenes}
    scene = scenes.get(parameters.get("view", ""), lesson.scenes[0])
    values = {c.name: _option(c, parameters.get(c.name)) for c in scene.controls}
    return Place(lesson, scene, values)
