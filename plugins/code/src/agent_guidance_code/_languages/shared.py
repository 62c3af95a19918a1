"""What the modules of several languages use."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .._facts import Expression, Step, last_part
from .._parse.syntax import Shape
from .._resolve.paths import nearest
from .._resolve.rules import Next, Rules
from .._resolve.values import Defined, Instance, LibraryInstance, Package, Value

LITERAL = Shape("literal")


def queries(*names: str) -> tuple[Path, ...]:
    """Give the files of some of our queries."""
    return tuple(Path(__file__).parent / "queries" / f"{name}.scm" for name in names)


def words(text: str) -> frozenset[str]:
    """Split at spaces."""
    return frozenset(text.split())


class PackageRules(Rules):
    """For languages in which a file declares its package, whichever folder it is in."""

    resolves = True
    fields_apart = True

    def module(self, path: str, spec: str) -> Value | None:
        """The steps of an import go down from the nameless package."""
        return Package("", path)

    def visible(self, path: str) -> list[str]:
        """Give the packages whose names a file sees without importing them."""
        return [*self.world.header(path).packages]

    def exported(self, path: str, name: str, following: Next = Step.CALL) -> Value | None:
        """The file's own package comes before what it imports with a star."""
        if not self.world.declarers(self.family, name):
            return self.defined(path, name, following)
        found = (self.declared(each, name, path) for each in self.visible(path))
        own = self.defined(path, name, following) or next(filter(None, found), None)
        return own or super().exported(path, name, following)

    def unbound(self, path: str, name: str, following: Next) -> Value | None:
        """It may start a qualified name. If it is called, it may be inherited from anywhere."""
        return (
            None if following is Step.CALL else self.package_member(Package("", path), name, None)
        )

    def package_member(self, package: Package, name: str, following: Next) -> Value | None:
        """A name that no file declares is taken for a package below."""
        below = Package(f"{package.name}.{name}".lstrip("."), package.asker)
        return self.declared(package.name, name, package.asker) or below

    def declared(self, package: str, name: str, asker: str) -> Defined | None:
        """Give a symbol at the top of a package; of several, the one nearest to the asker."""
        world = self.world

        def find() -> list[str]:
            paths = world.declarers(self.family, name)
            inside = (path for path in paths if package in world.header(path).packages)
            return [path for path in inside if world.entry(path, name)[0] not in (None, "method")]

        paths: list[str] = world.remember(("declared", self.family, package, name), find, [])
        return self.symbol(nearest(asker, paths)[0], name) if paths else None

    def parts(self, type_: Defined) -> Iterator[str]:
        """Give the other files of a type's package that declare it too."""
        packages = set(self.world.header(type_.path).packages)
        for path in self.world.declarers(self.family, last_part(type_.name)):
            if path != type_.path and not packages.isdisjoint(self.world.header(path).packages):
                yield path

    @classmethod
    def unit(cls, path: str, package: str) -> str:
        """Each platform or module of a build may have its own version of a package's symbol."""
        return package or path


class ExtensionRules(PackageRules):
    """For those of them in which a function can extend a type from outside."""

    def member(self, path: str, value: Value | None, name: str, following: Next) -> Value | None:
        """Where the type has no such method, take the one extension in scope that fits."""
        found = super().member(path, value, name, following)
        if isinstance(found, Defined) or not isinstance(value, Instance | LibraryInstance):
            return found
        offered: list[tuple[Defined, Value | None]]
        offered = self.world.remember(
            ("extensions", self.family, name), lambda: self._all(name), []
        )
        if not (offered := [each for each in offered if self._in_scope(path, each[0])]):
            return found
        fitting = {method.name: method for method, type_ in offered if self._fits(value, type_)}
        return fitting.popitem()[1] if len(fitting) == 1 else None

    def _all(self, name: str) -> list[tuple[Defined, Value | None]]:
        methods = (self.symbol(*each) for each in self.world.definitions(self.family, name))
        return [(m, self.evaluate(m.path, e)) for m in methods for e in self.meaning(m).extends]

    def _in_scope(self, path: str, method: Defined) -> bool:
        starred = (_dotted(star) for star in self.stars(path))
        packages = set(self.world.header(method.path).packages)
        imported = self.world.entry(path, last_part(method.name))[1].alias
        return bool(imported) or not packages.isdisjoint((*self.visible(path), *starred))

    def _fits(self, receiver: Instance | LibraryInstance, extended: Value | None) -> bool:
        if isinstance(receiver, Instance):
            return isinstance(extended, Instance) and extended.type in self.lineage(receiver.type)
        return isinstance(extended, LibraryInstance) and self.alike(receiver.name, extended.name)

    def alike(self, own: str, wanted: str) -> bool:
        """Whether a library's type, whose bases are unknown, passes for another."""
        return bool(own) and last_part(own) == last_part(wanted)


def _dotted(expression: Expression) -> str:
    return ".".join(map(str, expression.steps))
