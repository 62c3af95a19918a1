"""One rule says which files are the project."""

import subprocess

import pytest
from agent_guidance import FileRule, GuidanceError, Hidden, Listing, Watch, hookimpl
from agent_guidance.testing import commit, write_files

OWN = [
    "Cargo.toml",
    "build/__init__.py",
    "build/lib/steps.py",
    "docs/vendor/notes.md",
    "env/settings.py",
    "package.json",
    "pyproject.toml",
    "src/build/steps.py",
    "src/dist/normal.py",
    "src/target/arm.rs",
    "state/store.py",
    "venv/__init__.py",
]
FOREIGN = {
    "py311/": ("virtual environment", ["pyvenv.cfg", "lib/pip/main.py"]),
    "tools/conda/": ("virtual environment", ["conda-meta/history", "bin/python"]),
    "bare/site-packages/": ("dependencies", ["six.py", "six-1.0.dist-info/RECORD"]),
    "node_modules/": ("dependencies", ["left-pad/index.js"]),
    "go/vendor/": ("dependencies", ["modules.txt", "x/y.go"]),
    "php/libs/": ("dependencies", ["autoload.php", "composer/installed.json"]),
    "cargo-out/": ("build output", ["CACHEDIR.TAG", "debug/a.d"]),
    "cmake-debug/": ("build output", ["CMakeCache.txt", "CMakeFiles/a.c"]),
    "web/lib/": ("build output", ["index.js"]),
    "web/out/": ("build output", ["main.js", "main.js.map"]),
}
BESIDE = {
    "go/go.mod": "",
    "web/package.json": "{}",
    "web/tsconfig.json": '{"compilerOptions": {\n// "outDir": "src",\n"outDir": "./lib"}}',
    "web/src/index.ts": "",
}


def git(folder, *words):
    allowed = ["-c", "protocol.file.allow=always"]
    subprocess.run(["git", *allowed, *words], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("state", ["plain", "untracked", "committed", "tree"])
def test_folders_are_known_by_what_they_hold(make_app, tmp_path, state):
    foreign = [folder + name for folder, (_, names) in FOREIGN.items() for name in names]
    files = dict.fromkeys([*OWN, *foreign, ".env", "src/__pycache__/a.pyc"], "") | BESIDE
    if state == "untracked":
        commit(tmp_path)
    write_files(tmp_path, files)
    if state == "committed":
        commit(tmp_path)
    if state == "tree":
        listing = Listing.of(files, lambda path: files[path].encode())
    else:
        listing = make_app(cwd=tmp_path).services().project.listing()
    assert sorted(listing.files) == sorted([*OWN, *BESIDE])
    assert listing.left_out == {f: kind for f, (kind, _) in FOREIGN.items()} | {".env": "secret"}
    assert "2 virtual environments (py311/, tools/conda/); 1 secret file." in listing.note()


def test_a_tools_usual_folder_is_the_projects_own_once_it_is_tracked(make_app, project):
    write_files(project, dict.fromkeys(["Cargo.toml", "target/arm.rs"], ""))
    files = make_app().services().project.files
    assert files() == ["Cargo.toml"]
    commit(project)
    assert files() == ["Cargo.toml", "target/arm.rs"]


def test_other_checkouts_are_left_out_but_submodules_and_other_clones_are_not(
    make_app, project, tmp_path
):
    commit(write_files(tmp_path / "library", {"lib.py": ""}))
    commit(write_files(project, {"a.py": ""}))
    git(project, "worktree", "add", ".claude/worktrees/one")
    git(project, "clone", ".", "tmp/copy")
    git(project, "clone", tmp_path / "library", "beside")
    git(project, "submodule", "add", tmp_path / "library", "sub")
    own = [".gitmodules", "a.py", "beside/lib.py", "sub/lib.py"]
    listing = make_app().services().project.listing()
    assert sorted(listing.files) == own
    assert listing.note() == "Left out: 2 other checkouts (tmp/copy/, .claude/worktrees/one/)."
    assert make_app(cwd=project / ".claude/worktrees/one").services().project.files() == ["a.py"]
    moved = make_app(cwd=project.rename(tmp_path / "moved")).services().project
    assert moved.listing().left_out[".claude/worktrees/one/"] == "other checkout"


def test_a_sparse_checkout_says_what_it_lacks(make_app, project):
    commit(write_files(project, {"a/x.py": "", "b/c/y.py": "", "b/z.py": ""}))
    listing = make_app().services().project.listing
    assert listing().note() == ""
    git(project, "sparse-checkout", "set", "--cone", "a")
    assert listing().note() == "Left out: 1 folder not checked out (b/)."


def test_a_project_in_a_folder_that_its_repository_ignores(make_app, project):
    write_files(
        project, {".gitignore": "tmp/", "tmp/a.py": "", "tmp/.gitignore": "b*", "tmp/b": ""}
    )
    assert make_app().services(None, "tmp").project.files() == [".gitignore", "a.py"]


def test_a_plugin_hides_files_from_some_callers(make_app, project):
    class Vault:
        @hookimpl
        def guidance_file_rules(self):
            return [FileRule("vault", folders=["records"], hide=self.hide)]

        def hide(self, services):
            assert "vault/a.md" in services.project.files()
            if "CLEARED" not in services.caller.env:
                return Hidden("vault", lambda path: path.startswith(f"{project.as_posix()}/vault/"))
            return None

    commit(
        write_files(project, dict.fromkeys(["a.py", "vault/a.md", "vault/.env", "records/a"], ""))
    )
    git(project, "worktree", "add", "nested")
    (project / "link.md").symlink_to("vault/a.md")
    cleared = make_app(Vault(), env={"CLEARED": "1"}).services().project
    assert (cleared.files(), cleared.view) == (["a.py", "link.md", "vault/a.md"], "")
    public = make_app(Vault()).services().project
    assert public.files() == ["a.py", "link.md"]
    assert public.view and "secret" not in public.listing().note()
    for path in (
        "vault/a.md",
        "vault/absent.md",
        "link.md",
        "nested/vault/a.md",
        "x/../vault/a.md",
    ):
        with pytest.raises(GuidanceError, match="NOT_FOUND"):
            public.resolve(path)


def test_all_watches_share_one_queue_and_each_gets_its_own_events(tmp_path):
    folders = [write_files(tmp_path / str(n), {"a": ""}) for n in range(200)]
    watches = [Watch(folder) for folder in (*folders, folders[0])]
    assert {watch.drain() for watch in watches} == {None}
    if not watches[0].exact:
        pytest.skip("no kernel events on this file system")
    assert all(watch.exact for watch in watches)
    write_files(folders[0], {"b": ""})
    assert watches[1].drain() == set()
    assert watches[0].drain() == {str(folders[0] / "b")}
    watches[0].close()
    write_files(folders[0], {"c": ""})
    assert watches[-1].drain() == {str(folders[0] / "b"), str(folders[0] / "c")}
