"""Every value here is made up."""

import string

import pytest
from agent_guidance import GuidanceError, find_secret, is_secret_file, redact, refuse_secret
from hypothesis import given
from hypothesis import strategies as st

JWT = "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiJzaG9wIn0." + "k3Jd9sLq0PzXv7Bn2MwYt5RcE8uHf1Ga"


@pytest.mark.parametrize(
    "path",
    [
        "a/.env.local",
        "prod.env",
        "tls.KEY",
        "config/secrets.yml",
        ".aws/config",
        ".env~",
        ".env copy",
        "prod.env.bak",
        ".flaskenv",
        "terraform.tfvars.json",
        "terraform.tfstate.1712345678.backup",
        "secrets-prod.yaml",
        "secrets/db_password.txt",
        "secrets/db_root",
        ".yarnrc.yml",
        "#.env#",
        "Copy of .env",
        "secrets (1).yaml",
        "secrets - Copy.json",
        "id_rsa.old",
        "tls.key.2026-01-02",
        ".npmrc.orig",
        "prod-secrets.yaml",
        "credentials copy 2.json",
        "a\\.ssh\\config",
    ],
)
def test_secret_files_and_their_backups(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    [
        "secrets.py",
        "credentials.go",
        ".env.sample",
        ".env.example.bak",
        "id_rsa.pub",
        "keys.md",
        "secrets/vault.go",
        "secrets/README.md",
        "secrets/package.json",
        ".github/workflows/scan-secrets.yml",
        "env.js",
        "app.env.ts",
        "secret_scanning.json",
        "tokens.json",
        "notes.txt.bak",
    ],
)
def test_files_that_only_sound_secret(path):
    assert not is_secret_file(path)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ('DATABASE_URL = "postgres://shop:§@db/shop"', "hunter2"),
        ("redis://:§@cache:6379", "plainword"),
        ("mysql://root:§@db/x", "p@ss!w0rd#1"),
        ("smtp://me@shop.test:§@mail", "Tr0ub4dor&3"),
        ("curl -s -u admin:§ https://shop.test", "hunter2"),
        ("      POSTGRES_PASSWORD: §\n", "correcthorse"),
        ("      POSTGRES_PASSWORD: §  # prod\r\n", "SuperSecret123"),
        ("      - MYSQL_ROOT_PASSWORD=§\n", "somewordpress"),
        ("PGPASSWORD=§ psql -h db", "hunter2"),
        ("db_password: §\n", "Tr0ub4dor&3"),
        ("db.password=§\n", "blue-horse-staple"),
        ("password = §\n", "abc123xyz"),
        ("DB_PASS='§'", "hunter2!"),
        ('password: str = "§"', "hunter2"),
        ('os.environ.get("DB_PASSWORD", "§")', "hunter2"),
        ('config["password"] = "§"', "hunter2"),
        ('"{\\"password\\": \\"§\\"}\\n",', "hunter2"),
        ('"DB_PASSWORD=§\\n",', "hunter2"),
        ("Server=db;User Id=sa;Password=§;", "Zq8!kfP2"),
        ("<password>§</password>", "hunter2"),
        ("- name: DB_PASSWORD\n  value: §\n", "hunter2"),
        ("Set the staging password to § for now", "Xk29fjq7Lm"),
        ("mysql --password=§ shop", "Xk29fjq7Lm"),
        ("aws_secret_access_key = §", "q7Lm2Xk9/Pz4Rt8Vb1Nc6Hd3Jf5Gs0Wy+Ae7Ui2Oo"),
        ('{"apiKey": "§"}', "9f8e7d6c5b"),
        ("SECRET_KEY = '§'", "django-insecure-k#9x(2$v!q7m&z0w)p4r^t8"),
        ("https://shop.test/?access_token=§&page=2", "9f8e7d6c5b4a3f2e"),
        ("AUTH_TOKEN: §", "3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a"),
        ("Authorization: Bearer §", JWT),
        ("Authorization: Bearer §", "k3Jd9sLq0PzXv7Bn2MwY"),
        ("Authorization: Basic §", "c2hvcDpodW50ZXIyMjIy"),
        ("İİ ünï password: '§'", "hunter2"),
    ],
)
def test_a_credential_goes_and_its_surroundings_stay(form, value):
    before, after = form.split("§")
    kind, line = find_secret(before + value + after)
    assert redact(before + value + after) == f"{before}[redacted:{kind}]{after}"
    assert line == before.count("\n") + 1


@pytest.mark.parametrize(
    "text",
    [
        '"jsonwebtoken": "^9.0.0"',
        '"@types/secret": "1.2.3-beta.4"',
        "password: ${DB_PASSWORD}",
        "password: $DB_PASSWORD",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "https://user:<password>@host",
        "postgres://user:password@localhost postgres://postgres:postgres@db",
        'f"postgres://{user}:{password}@{host}" "mysql://%s:%s@%s"',
        "http://localhost:3000/@vite/client",
        "api_key = 'your-key-here'",
        "token = next_token\npassword = password1\ntoken = read_token2()",
        "password: str\nsecret: SecretStr\nAPI_KEY: string;",
        "connect(password=self.password, token=token)",
        'password = os.environ["DB_PASSWORD"]',
        'PASSWORD_FIELD = "new_password"; password: "Password"',
        "POSTGRES_PASSWORD_FILE: /run/secrets/db\nsecret: /run/secrets/db1",
        'token = "IDENTIFIER"; max_tokens: 4096; token_type = "bearer"',
        "Use Bearer authentication, and the password is required.",
        "--- PASS: TestCase1/empty (0.00s)\nIf they pass: report.",
        "${DB_PASSWORD:?missing}",
        "GITHUB_TOKEN=ghp_" + "x" * 36,
        'if password == "":\n    pass\n',
        "The password is hashed with argon2id; the token is base64url.",
    ],
)
def test_code_and_placeholders_come_through(text):
    assert redact(text) == text


def test_tokens_keep_line_numbers_true():
    key = "-----BEGIN " + "PRIVATE KEY-----\n" + "Qk" * 30 + "\n-----END " + "PRIVATE KEY-----"
    last = f"last ${{TOKEN}} task-{'a' * 50}"
    text = f"a\ntoken = ghp_{'x1' * 18}\n{key}\n{last}"
    assert find_secret(text) == ("github-token", 2)
    lines = ["a", "token = [redacted:github-token]", "[redacted:private-key]", "", "", last]
    assert redact(text).splitlines() == lines


def test_a_refusal_names_the_line_and_not_the_value():
    with pytest.raises(GuidanceError, match=r"'content' holds a secret .* line 2") as refusal:
        refuse_secret("content", "Staging:\npostgres://shop:hunter2@db/shop")
    assert "hunter2" not in str(refusal.value)


PIECES = ["password", "TOKEN", "=", ": ", '"', "\n", " ", "://u:", "@h", "Xk29fjq7Lm", JWT, "é"]


@given(st.lists(st.sampled_from(PIECES) | st.text(string.printable, max_size=3)).map("".join))
def test_redaction_keeps_the_lines_and_agrees_with_refusal(text):
    redacted = redact(text)
    assert redacted.count("\n") == text.count("\n")
    assert (redacted == text) == (find_secret(text) is None)
