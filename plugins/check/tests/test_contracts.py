"""A method is renamed or removed in a class, and its base still declares it."""

import pytest

# The base with its method on line 2, and a class that implements it on line 3.
PAIRS = {
    "java": {
        "Priced.java": "interface Priced {\n  int netPrice();\n}\n",
        "Cart.java": "class Cart implements Priced {\n\n  public int netPrice() { return 1; }\n}\n",
    },
    "typescript": {
        "priced.ts": "export abstract class Priced {\n  abstract netPrice(): number\n}\n",
        "cart.ts": "import { Priced } from './priced'\nclass Cart extends Priced {\n"
        "  netPrice() { return 1 }\n}\n",
    },
    "python": {
        "priced.py": "class Priced(ABC):\n    @abstractmethod\n    def netPrice(self): ...\n",
        "cart.py": "from priced import Priced\nclass Cart(Priced):\n"
        "    def netPrice(self): return 1\n    size = 1\n",
    },
    "rust": {
        "src/lib.rs": "mod cart; pub trait Priced {\n    fn netPrice(&self) -> u8;\n}\n",
        "src/cart.rs": "use crate::Priced; struct Cart;\nimpl Priced for Cart {\n"
        "    fn netPrice(&self) -> u8 { 1 }\n}\n",
    },
}


@pytest.mark.parametrize("language", PAIRS)
def test_an_abstract_method_that_lost_its_implementation_is_broken(repository, language):
    base, cart = files = PAIRS[language]
    place = f"{base}:{3 if language == 'python' else 2}"
    repository.commit(files).replace(cart, "netPrice", "netPriceNow")
    assert f"## Broken\n- {place} was implemented by Cart.netPrice, " in repository.check().text
    lines = files[cart].splitlines(keepends=True)
    assert repository.write({cart: "".join(lines[:2] + lines[3:])}).places() == [place]
    repository.write(files).replace(cart, "netPrice", "cost").replace(base, "netPrice", "cost")
    assert not repository.places() + repository.places("Possibly broken")


def test_a_method_with_a_body_takes_over_from_a_removed_override(repository):
    base = "class Priced:\n    def net_price(self): return 0\n"
    cart = "from priced import Priced\nclass Cart(Priced):\n    size = 1\n"
    method = "    def net_price(self): return 1\n"
    repository.commit({"priced.py": base, "cart.py": cart + method}).write({"cart.py": cart})
    assert not repository.places() + repository.places("Possibly broken")
    repository.write({"cart.py": cart + method.replace("price", "price_now")})
    assert (repository.places(), repository.places("Possibly broken")) == ([], ["priced.py:2"])


def test_an_abstract_class_may_leave_the_method_to_its_subclasses(repository):
    files = PAIRS["java"]
    repository.commit(files).write({"Cart.java": "abstract class Cart implements Priced {}\n"})
    assert (repository.places(), repository.places("Possibly broken")) == ([], ["Priced.java:2"])


def test_an_optional_method_needs_no_implementation(repository):
    cart = "import { Priced } from './priced'\nclass Cart implements Priced {\n%s}\n"
    priced = "export interface Priced {\n  netPrice?(): number\n}\n"
    repository.commit({"priced.ts": priced, "cart.ts": cart % "  netPrice() { return 1 }\n"})
    assert not repository.write({"cart.ts": cart % ""}).places()


def test_an_implementation_with_other_parameters_no_longer_counts(repository):
    repository.commit(PAIRS["java"]).replace("Cart.java", "netPrice()", "netPrice(int rate)")
    assert repository.places() == ["Priced.java:2"]
    assert not repository.replace("Priced.java", "netPrice()", "netPrice(int rate)").places()


@pytest.mark.parametrize("new", ["PushLater(task string)", "Push(task string, delay int)"])
def test_a_go_interface_is_told_by_its_methods(repository, new):
    methods = "Push(task string)", "Pop(queue interface{})", "Close()"
    interfaces = "package p\n\ntype Broker interface {\n%s\n}\n\ntype Pusher interface {\n%s\n}\n"
    other = "type Stack interface {\nPush(task string)\nPeek()\nClose()\n}\n"
    own = "".join(f"\nfunc (r *Redis) {each} {{ r.send(1, 2) }}\n" for each in methods)
    repository.commit(
        {
            "base.go": interfaces % ("\n".join(methods), methods[0]) + other,
            "redis.go": f"package p\n\ntype Redis struct{{}}\n{own}",
        }
    )
    assert repository.replace("redis.go", methods[0], new).places() == ["base.go:4"]
    assert not repository.replace("base.go", methods[0], new).places()
    assert not repository.write({"redis.go": None}).places()
