"""A project's languages and frameworks, as a service: `services.get(Stack)`."""

from ._stack import Framework, Package, Stack, canonical, language_named, mentioned

__all__ = ["Framework", "Package", "Stack", "canonical", "language_named", "mentioned"]
