"""The made-up credentials are put together at run time, so that no scanner takes them for real ones."""

import random
import string
from base64 import b64encode

import pytest

from memory.language.masking import mask
from memory.records import MAX_MESSAGE_CHARS


def noise(length: int) -> str:
    return ("q7Rw2Zk9" * length)[:length]


def hexes(length: int) -> str:
    return ("3fa91c7e" * length)[:length]


TOKENS = {
    "anthropic": "sk-" + "ant-api03-" + noise(40) + "_-" + noise(53),
    "openai": "sk-" + noise(48),
    "openai project": "sk-" + "proj-" + noise(120),
    "slack bot": "xox" + "b-1111111111-2222222222-" + noise(24),
    "slack app": "xap" + "p-1-A0000000000-3333333333-" + noise(64),
    "discord": "M" + noise(25) + "." + noise(6) + "." + noise(38),
    "github": "gh" + "p_" + noise(36),
    "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "aws": "AK" + "IA" + "Q7RW2ZK3" * 2,
    "google": "AI" + "za" + noise(35),
    "google oauth": "ya" + "29." + noise(80),
    "stripe": "sk" + "_live_" + noise(24),
    "npm": "np" + "m_" + noise(36),
    "hugging face": "h" + "f_" + noise(34),
    "jwt": "ey" + "J" + noise(20) + ".ey" + "J" + noise(40) + "." + noise(43),
    "azure client": "q7R8" + "Q~" + noise(34),
    "azure key": noise(52) + "JQQ" + "J99" + noise(26),
    "sendgrid": "S" + "G." + noise(22) + "." + noise(43),
    "telegram": "1234567890:" + "A" + "A" + noise(33),
    "twilio": "S" + "K" + hexes(32),
    "mailgun": "ke" + "y-" + hexes(32),
    "mailgun, newer": "-".join(map(hexes, (32, 8, 8))),
    "mailchimp": hexes(32) + "-u" + "s21",
    "pypi": "py" + "pi-Ag" + noise(120),
    "docker": "dck" + "r_pat_" + noise(27),
    "digitalocean": "do" + "p_v1_" + hexes(64),
    "shopify": "shp" + "at_" + hexes(32),
    "notion": "nt" + "n_" + noise(46),
    "linear": "lin" + "_api_" + noise(40),
    "aliyun": "LT" + "AI" + noise(20),
    "tencent": "AK" + "ID" + noise(32),
    "dingtalk": "SE" + "C" + hexes(64),
    "atlassian": "ATA" + "TT3" + noise(180),
    "vault": "hv" + "s." + noise(24),
    "grafana": "gl" + "sa_" + noise(32) + "_" + hexes(8),
    "sentry": "snt" + "ryu_" + hexes(64),
}
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize("issuer", TOKENS)
def test_a_token_is_masked_whatever_stands_beside_it(issuer: str) -> None:
    for frame in ("use {}.", "密钥是{}请保管", 'KEY="{}"', "_{}", "`{}`"):
        assert mask(frame.format(TOKENS[issuer])) == frame.format("[secret]")


def assert_masked(frame: str, secret: str) -> None:
    for around in ("{}", "配置如下：{}，请保管", "see\n{}\nthanks"):
        text = around.format(frame)
        masked = mask(text.replace("§", secret))
        assert masked == text.replace("§", "[secret]") == mask(masked)


@pytest.mark.parametrize("password", ["sunflower", "Tr0ub4dor&3", "p@ss.w0rd!", "481516"])
@pytest.mark.parametrize(
    "frame",
    [
        "DB_PASSWORD=§",
        "export SMTP_PASS='§' && run",
        "JWT_SECRET=§",
        '{"user": "mei", "password": "§"}',
        '{\\"password\\":\\"§\\"}',
        "db:\n  password: §",
        "**Password:** `§`",
        "password = “§”",
        "<password>§</password>",
        "数据库密码：§",
        "https://example.com/login?password=§&user=mei",
        "Server=db;Pwd=§;Database=main",
        "app:§@tcp(db:3306)/main",
        "CREATE USER mei IDENTIFIED BY '§';",
        "deploy --password=§ --force",
        "mysql -u root -p§ main",
        "sshpass -p § ssh db",
        "docker login -u mei -p §",
        "redis-cli -h cache -a § ping",
        "curl -s -u mei:§ https://example.com",
    ],
)
def test_a_password_is_known_by_its_label(frame: str, password: str) -> None:
    assert_masked(frame, password)


@pytest.mark.parametrize(
    "frame",
    ["the password is §.", "password: § (for now)", "密码是§别外传", "密碼 §", "login --password § --force"],
)
def test_in_a_sentence_a_password_needs_a_digit_or_a_symbol(frame: str) -> None:
    assert_masked(frame, "hunter" + "2")
    assert mask(text := frame.replace("§", "elsewhere")) == text


@pytest.mark.parametrize(
    "key", [noise(24), hexes(32), "-".join(map(hexes, (8, 4, 4, 4, 12))), noise(26) + "=="]
)
@pytest.mark.parametrize(
    "frame",
    [
        "API_TOKEN=§",
        "MAPS_KEY = §",
        "clientSecret: § | scope: all",
        "my api key is §.",
        "here's the token §",
        "密钥是§",
        "curl -H 'Authorization: Bearer §' https://example.com",
        '{"Authorization": "Basic §"}',
        "Authorization: §",
        "X-Api-Key: §",
        "deploy --token § --force",
        "AccountName=files;AccountKey=§;EndpointSuffix=core.windows.net",
        "https://files.example.com/a.zip?sv=2024&sig=§&sp=r",
        "https://oapi.dingtalk.com/robot/send?access_token=§",
        "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=§",
    ],
)
def test_a_key_is_known_by_its_label(frame: str, key: str) -> None:
    assert_masked(frame, key)


def test_cookies_go_together() -> None:
    assert_masked("curl -H 'Cookie: §' https://example.com", f"sid={noise(20)}; theme=dark")


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password()",
        "connect(user=user, password=password, token=self.token)",
        'password = os.environ["DB_PASSWORD"]; secret=settings.SECRET_KEY',
        "def login(password: str, token: Optional[str] = None):",
        "  password: string;",
        "TOKEN = b64encode(raw).decode(); find(per_token=True)[0].text",
        "if password == expected2: pass",
        "DB_PASSWORD=$DB_PASSWORD API_KEY=${API_KEY:?must be set} TOKEN=$(cat token.txt) PWD=/home/mei",
        "password: ${{ secrets.DB_PASSWORD }}",
        'api_key: "{{ vault_api_key }}"',
        "API_KEY=<your key> TOKEN=xxxxxxxx-xxxx DB_PASSWORD=******** SECRET_KEY=YOUR_KEY_123",
        "Authorization: Bearer $TOKEN or Bearer YOUR_TOKEN",
        "password_file=/run/secrets/db max_tokens=4000 token: 128000 secret: prod-db-credentials",
        "?page_token=" + noise(20) + "&sort_key=created_at",
        "Password: incorrect",
        "Forgot your password: ask Mei, or the password is in the vault",
        "reset password: https://example.com/reset2",
        "the --password option, mysql -u root -p main, docker run mysql -p3306:3306",
        "密码：至少8位。密码是 SHA256 加密的，密码2025-03-01过期。密码：你的密码",
    ],
)
def test_variables_blanks_code_and_talk_about_passwords_stay(text: str) -> None:
    assert mask(text) == text


def test_masking_again_changes_nothing() -> None:
    pieces = ["password", "token", "密码", "Cookie: ", "Bearer ", "://a:", "@db", "curl -u a:", "[secret]"]
    pieces += [*"=:\"' \n&;.()-_是", "hunter2", "word", noise(20), TOKENS["github"], TOKENS["aws"]]
    rng = random.Random(0)
    for _ in range(5000):
        masked = mask("".join(rng.choices(pieces, k=rng.randrange(2, 10))))
        assert mask(masked) == masked


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("postgres://app:{}@db.example.com:5432/main", "p@ss:w0rd"),
        ("docker://ci:{}@registry.example.com/app@sha256:0123abcd", "hunter2"),
        ("mysql://app:{}@sha1:3306", "$ecret_{x}"),
        ("连接redis://:{}@cache就行", "hunter2"),
        ("https://hooks.slack.com/services/{} posts", "T0000/B0000/" + noise(24)),
        ("https://discord.com/api/webhooks/{} posts", "1234567890/" + noise(68)),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/{}。", "-".join(map(hexes, (8, 4, 4, 4, 12)))),
        (
            "https://acme.webhook.office.com/webhookb2/{} posts",
            f"{hexes(36)}@{hexes(36)}/Hook/{hexes(32)}",
        ),
        ("AWS_SECRET_ACCESS_KEY = {}", noise(20) + "/+" + noise(18)),
        ('{{"SecretAccessKey": "{}"}}', noise(40)),
    ],
)
def test_only_the_secret_part_of_an_address_or_setting_goes(frame: str, secret: str) -> None:
    masked = mask(frame.format(secret))
    assert masked == frame.format("[secret]")
    assert mask(masked) == masked


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " ", "\n> "])
def test_a_private_key_goes_whole(newline: str) -> None:
    key = newline.join([BEGIN, noise(64), noise(64), "q7R=", END])
    assert mask(f"before {key} after") == "before [secret] after"


def test_a_private_key_that_was_cut_off_goes_and_the_words_after_it_stay() -> None:
    key = "\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "", noise(64), noise(30)])
    assert mask(f"{key}\nis this the right one?") == "[secret]\nis this the right one?"


@pytest.mark.parametrize(
    "text",
    [
        "order A20240517, 订单号 202405170001234567",
        "commit " + "9fceb02d" * 5 + " sha256:" + "0a1b2c3d" * 8,
        "123e4567-e89b-42d3-a456-426614174000",
        "task-" + noise(40) + " and sk-learn, hf_hub_download, npm_config_registry",
        "https://example.com:8443/users/@mei ssh://git@example.com:22/repo",
        "见http://example.com:8080，联系mei@example.com",
        "https://example.com:8080?to=mei@example.com",
        "-----BEGIN PUBLIC KEY-----\n" + noise(64),
    ],
)
def test_numbers_hashes_and_ordinary_addresses_stay(text: str) -> None:
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "NotificationServiceClient.Sender.SendPushNotificationToAllDevices is slow",
        "OAuth2TokenRefreshHandler.Retry2.HTTP2BackoffWithJitterAndLimit",
        "NIGHTLY_REPORT_GENERATOR_V2.CONFIG.MAXIMUM_ROWS_PER_EXPORTED_SHEET",
        "branch sk-admin-dashboard-redesign-phase-two is merged",
        "sk-admin-DashboardRedesign-phase2 and sk-proj-newAPIGatewayRollout",
        "feature/sk-proj-JIRA-1234-move-to-k8s-v2",
        "xapp-2024-migration-plan and glpat-rotation-runbook-for-ci",
        "github_pat_expiry_reminder_workflow",
        "docker://nginx:1.25@sha256:0123abcd is pinned",
        "jdbc:sqlserver://db:1433;user=mei@example.com",
        "postgres://app:${DB_PASSWORD}@db redis://:$REDIS_PASS@cache amqp://app:{password}@mq",
    ],
)
def test_names_that_only_look_like_secrets_stay(text: str) -> None:
    assert mask(text) == text


def test_a_token_joined_to_a_name_that_looks_like_one_still_goes() -> None:
    assert noise(36) not in mask("sk-admin-dashboard-redesign-phase-two-" + TOKENS["github"])


def test_random_tokens_are_not_taken_for_names() -> None:
    rng = random.Random(0)

    def drawn(length: int, alphabet: str = string.ascii_letters + string.digits + "-_") -> str:
        return "".join(rng.choices(alphabet, k=length))

    for _ in range(1000):
        user = b64encode(str(rng.randrange(10**17, 2 * 10**18)).encode()).decode().rstrip("=")
        for token in (
            "gl" + "pat-" + drawn(20),
            "h" + "f_" + drawn(34, string.ascii_letters),
            "sk-" + drawn(32, "0123456789abcdef"),
            "AK" + "IA" + drawn(16, string.ascii_uppercase),
            f"{user}.{drawn(6)}.{drawn(27)}",
        ):
            assert mask(token) == "[secret]"


@pytest.mark.parametrize(
    "piece",
    ["eyJ-", "sk-", "://a:", "M-", " ", "ya29", "password ", "token:", "mysql ", "token:\\` ", "密码", ":a"],
)
def test_a_huge_message_of_near_misses_comes_through(piece: str) -> None:
    text = piece * (MAX_MESSAGE_CHARS // len(piece))
    assert mask(text) == text
