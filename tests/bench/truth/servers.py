"""Truth from a language server: its symbols, and the definition of each word that names one."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

TYPES = {5, 10, 11, 23, 26}
FUNCTIONS = {6, 12}
CONSTANT, MODULE, IMPL = 14, 2, 19


class Server:
    def __init__(self, argv):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self.count = 0

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        headers = b"".join(iter(self.process.stdout.readline, b"\r\n"))
        message = json.loads(self.process.stdout.read(int(re.search(rb"\d+", headers)[0])))
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def ask(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while "method" in (message := self.receive()) or message["id"] != self.count:
            pass
        return message.get("result") or []


def rust_project(root):
    """Describe the workspace without its dependencies, with every feature on."""
    argv = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
    packages = json.loads(subprocess.check_output(argv, cwd=root))["packages"]
    targets = [(package, target) for package in packages for target in package["targets"]]
    libraries = {p["name"]: (n, t) for n, (p, t) in enumerate(targets) if "lib" in t["kind"][0]}
    crates = []
    for place, (package, target) in enumerate(targets):
        used = [package["name"], *(each["name"] for each in package["dependencies"])]
        found = dict(libraries[name] for name in used if name in libraries)
        deps = [{"crate": n, "name": t["name"].replace("-", "_")} for n, t in found.items()]
        features = [f'feature="{name}"' for name in package["features"]]
        crates.append(
            {
                "root_module": target["src_path"],
                "edition": target["edition"],
                "deps": [each for each in deps if each["crate"] != place],
                "cfg": ["test", "unix", *features],
            }
        )
    return {"sysroot_src": os.environ["RUST_SRC_PATH"], "crates": crates}


def symbols(found, owner=""):
    for each in found:
        kind, name = each["kind"], each["name"]
        if kind == IMPL:
            name = re.sub(r"^impl(<.*?>)? |.* for |<.*", "", name)
        elif name[:2] != "__" and (kind in TYPES | FUNCTIONS or (kind == CONSTANT and not owner)):
            yield each["selectionRange"]["start"]["line"] + 1, owner + name
        if kind in TYPES | {MODULE, IMPL}:
            yield from symbols(each.get("children", ()), f"{owner}{name}.")


def main(language, folder, *argv):
    root, server = Path(folder).resolve(), Server(argv)
    options = {}
    if language == "rust":
        options = {"linkedProjects": [rust_project(root)], "checkOnSave": False}
        options |= {"cachePriming": {"enable": False}, "procMacro": {"enable": False}}
    able = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
    able["experimental"] = {"serverStatusNotification": True}
    folders = [{"uri": root.as_uri(), "name": root.name}]
    settings = {"capabilities": able, "initializationOptions": options}
    server.ask("initialize", rootUri=root.as_uri(), workspaceFolders=folders, **settings)
    server.send(method="initialized", params={})
    while language == "rust" and not server.receive().get("params", {}).get("quiescent"):
        pass
    if language == "python":
        server.send(method="workspace/didChangeConfiguration", params={"settings": {}})
    files = {f: f.read_text("utf-8") for f in root.rglob("*.rs" if language == "rust" else "*.py")}
    words, defining = set(), set()
    for file, text in files.items():
        if language == "python":
            opened = {"uri": file.as_uri(), "languageId": language, "version": 1, "text": text}
            server.send(method="textDocument/didOpen", params={"textDocument": opened})
        words.update(re.findall(r"\bas (\w+)", text))
        found = server.ask("textDocument/documentSymbol", textDocument={"uri": file.as_uri()})
        for line, name in symbols(found):
            words.add(word := name.rpartition(".")[2])
            defining.add((file, line, word))
            print(json.dumps(["symbol", file.relative_to(root).as_posix(), line, name]))
    for file, text in files.items():
        path, document = file.relative_to(root).as_posix(), {"uri": file.as_uri()}
        for row, line in enumerate(text.split("\n")):
            for word in () if line.lstrip().startswith("//") else re.finditer(r"\w+", line):
                if word[0] not in words or (file, row + 1, word[0]) in defining:
                    continue
                at = {"line": row, "character": len(line[: word.start()].encode("utf-16-le")) // 2}
                found = server.ask("textDocument/definition", textDocument=document, position=at)
                for each in found or [None]:
                    print(json.dumps(["use", path, row + 1, word[0], *place(root, each)]))
    server.process.kill()


def place(root, location):
    if not location:
        return None, 0
    file = Path(unquote(urlparse(location["uri"]).path))
    path = file.relative_to(root).as_posix() if file.is_relative_to(root) else ""
    return path, location["range"]["start"]["line"] + 1


if __name__ == "__main__":
    main(*sys.argv[1:])
