"""The project's optional cap on research entries."""

from linewhy.core.privacy.erasing import erase
from linewhy.core.project import Project
from linewhy.core.store.recent import research_past


def apply_research_cap(project: Project) -> int:
    """Erase the oldest research entries past `max_research_entries`, and count them."""
    if (cap := project.intake.settings.max_research_entries) is None:
        return 0
    with project.reading():
        surplus = research_past(project.store, cap)
    if surplus:
        erase(project.store, surplus)
    return len(surplus)
