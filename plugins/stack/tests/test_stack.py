import pytest
from agent_guidance.testing import write_files
from agent_guidance_stack import Stack, canonical, mentioned

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><parent>
<groupId>org.springframework.boot</groupId><artifactId>p</artifactId><version>3.4.1</version>
</parent></project>"""


@pytest.fixture
def stack(make_app, project):
    app = make_app("stack")
    return lambda files: write_files(project, files) and app.services().get(Stack)


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"]
)
@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["Django>=5.1,<6", "psycopg[binary]==3.2"]',
            "python; django 5.1, postgresql",
        ),
        (
            "pyproject.toml",
            '[tool.poetry.group.dev.dependencies]\npytest = "^8.1"',
            "python; pytest 8.1",
        ),
        (
            "requirements/base.txt",
            "# django\n-r x.txt\nFlask~=3.0  # web\nfastapi<1",
            "python; flask 3.0, fastapi",
        ),
        (
            "package.json",
            '{"dependencies": {"next": "^14.2.3", "react": "18"}}',
            "javascript; nextjs 14.2, react 18",
        ),
        (
            "go.mod",
            "module x.org/y\nrequire (\n\tgithub.com/gin-gonic/gin v1.10.0\n"
            "\tgorm.io/gorm v1.2.0 // indirect\n)",
            "go; gin 1.10",
        ),
        ("Cargo.toml", '[workspace.dependencies]\naxum = { version = "0.8" }', "rust; axum 0.8"),
        ("requirements.txt", "django>=3.2", "python; django 3.2+"),
        ("package.json", '{"peerDependencies": {"react": ">=16.8"}}', "javascript; react 16.8+"),
        ("pom.xml", POM, "java; spring-boot 3.4, maven"),
        (
            "build.gradle.kts",
            'plugins {\n id("org.springframework.boot") version "3.3.0"\n}',
            "java; spring-boot 3.3, gradle",
        ),
        ("App.csproj", '<Project Sdk="Microsoft.NET.Sdk.Web"></Project>', "csharp; aspnet, dotnet"),
        ("Gemfile", "gem 'rails', '~> 7.1'\n# gem 'sinatra'", "ruby; rails 7.1"),
        ("composer.json", '{"require": {"laravel/framework": "^11.0"}}', "php; laravel 11.0"),
        ("pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter", "dart; flutter"),
        ("mix.exs", '[{:phoenix, "~> 1.7"}]', "elixir; phoenix 1.7"),
    ],
)
def test_manifests(stack, saved, name, text, expected):
    assert str(stack({name: saved(text)})) == expected


def test_a_monorepo_without_its_examples_or_broken_manifests(stack):
    found = stack(
        {
            "apps/web/package.json": '{"dependencies": {"vue": "3"}}',
            "apps/web/main.ts": "",
            "services/api/requirements.txt": "fastapi",
            "services/api/Dockerfile": "",
            "examples/old/package.json": '{"dependencies": {"express": "4"}}',
            "tools/package.json": "{oops",
        }
    )
    assert found.names == {"typescript", "vue", "fastapi", "docker"}
    assert [package.manifest for package in found.packages] == [
        "apps/web/package.json",
        "services/api/requirements.txt",
    ]
    assert found.problems[0].startswith("tools/package.json: Expecting")


def test_a_new_or_edited_manifest_is_seen_by_the_next_call(stack):
    assert not stack({}).names
    assert "flask" in stack({"requirements.txt": "flask"}).names
    assert "flask" not in stack({"requirements.txt": "django"}).names


def test_a_change_deep_in_the_tree_is_seen_by_the_next_call(stack):
    assert stack({"apps/web/src/a.py": ""}).names == {"python"}
    deep = {"apps/web/src/ui/package.json": '{"dependencies": {"vue": "3"}}', "apps/web/b.go": ""}
    assert stack(deep).names == {"python", "go", "vue"}


def test_what_is_installed_is_not_the_stack(stack):
    files = {"a.go": "", "env/pyvenv.cfg": "home = /usr", "env/lib/x/requirements.txt": "flask"}
    assert stack(files | {"env/lib/x/a.py": ""}).names == {"go"}


def test_layout(stack):
    files = [
        "src/shop/api/a.py",
        "src/shop/db/b.py",
        "tests/unit/t.py",
        "tests/c.py",
        "README.md",
        "setup.py",
        ".env",
    ]
    assert stack(dict.fromkeys(files, "")).layout.splitlines() == [
        "src/shop/ (2): api/ db/",
        "tests/ (2)",
        "Files: setup.py",
        "Docs: README.md",
    ]


def test_names():
    assert canonical("Next.js") == "nextjs"
    assert mentioned("Port the React Native app to C#.") == {"react", "react-native", "csharp"}
