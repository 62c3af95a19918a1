"""The closing check: what a change left undone. It has no API beyond its tool and command."""
