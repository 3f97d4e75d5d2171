"""The unedited draft for Gitea: a large Swagger 2 spec, whose things are known by names and numbers."""

import base64

import pytest

from tests.authoring.suggest.lossy import lossy_http, send_http
from tests.authoring.suggest.trials import Write, measure, suggest
from tests.support import install
from tests.support.http import network_proxy, request
from tests.support.processes import background, free_port

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]  # each fault waits a second for its effect

SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Error
"""
DUE, NEVER_MADE = "2030-01-01T09:00:00+01:00", {"id": 99999, "number": 99999, "name": "never-made"}


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("gitea"), free_port()
    (folder / "app.ini").write_text(SETTINGS.format(port=port))
    program = [install.conda("gitea=1.25.5", provides="gitea") / "bin/gitea", "-w", folder, "-c", folder / "app.ini"]
    install.run(*program, "migrate")
    zoe = ["--username", "zoe", "--password", "example-1", "--email", "zoe@example.com", "--admin"]
    token = install.run(*program, "admin", "user", "create", *zoe, "--access-token").split("...")[-1].split()[0]
    with background([*program, "web"], port=port, cwd=folder):
        yield f"http://127.0.0.1:{port}", {"Authorization": f"token {token}"}


def scenes(url, admin):
    def call(method, path, **body):
        reply = request(url, method, "/api/v1" + path, json=body, headers=admin)
        assert reply.status < 300, reply.body
        return reply.json if reply.body else None

    def write(method, path, body=None, readable="", **claim):
        return Write(f"{method} /api/v1{path}", body, readable.split(), NEVER_MADE | claim)

    def made(path, key="id", **body):
        return f"{path}/{call('POST', path, **body)[key]}"

    def user(name):
        call("POST", "/admin/users", username=name, email=f"{name}@example.com", password="example-1")
        return name

    def org(name):
        return made("/orgs", "username", username=name, description="Old")

    def repo(name):
        return "/repos/" + call("POST", "/user/repos", name=name, auto_init=True)["full_name"]

    def issue(name):
        return made(f"{shared}/issues", "number", title=name, body="Old")

    def comment(name):
        return f"{shared}/issues/comments/{call('POST', issue(name) + '/comments', body='Old')['id']}"

    def label(name, owner=None):
        return made(f"{owner or shared}/labels", name=name, color="#00aabb", description="Old")

    def milestone(name):
        return made(f"{shared}/milestones", title=name, description="Old")

    def release(name):
        return made(f"{shared}/releases", tag_name=name, name="Old", target_commitish="main")

    def team(name):
        return f"/teams/{call('POST', company + '/teams', name=name, permission='read', units=['repo.code'])['id']}"

    def branch(name):
        return made(f"{shared}/branches", "name", new_branch_name=name)

    def protection(name):
        return made(f"{shared}/branch_protections", "rule_name", rule_name=name)

    def hook(name):
        return made(f"{shared}/hooks", type="gitea", config={"url": f"{url}/{name}", "content_type": "json"})

    def variable(name):
        call("POST", f"{shared}/actions/variables/{name}", value="Old")
        return f"{shared}/actions/variables/{name}"

    def file(name):
        path = f"{repo(name)}/contents/docs/a.txt"
        return path, call("POST", path, content=encoded("Old"))["content"]["sha"]

    def page(name):
        call("POST", f"{shared}/wiki/new", title=name, content_base64=encoded("Old"))
        return f"{shared}/wiki/page/{name}"

    def pull(name):
        call("POST", f"{shared}/contents/{name}", content=encoded("New"), new_branch=name)
        return {"head": name, "base": "main", "title": "Zoë's", "body": "Why"}

    def put(path):
        call("PUT", path)
        return path

    def number(path):
        return int(path.rpartition("/")[2])

    def change_file(method, name, **more):
        path, sha = file(name)
        return write(method, path, {"sha": sha, "message": "Why", **more})

    shared, company = repo("shared"), org("company")
    text = {"description": "Zoë's", "website": "https://example.com"}
    nowhere = f"{url}/api/v1/repos/zoe/never-made"
    tint = {"color": "#FF0000", "description": "Zoë's"}
    target = {"type": "gitea", "config": {"url": f"{url}/hook", "content_type": "json"}, "events": ["release"]}
    return [
        lambda n: write("PATCH", org(n), {"full_name": "New", **text}, "description full_name"),
        lambda n: write("DELETE", org(n)),
        lambda n: write("POST", "/user/repos", {"name": n, "private": True, "auto_init": True}, "private", url=nowhere),
        lambda n: write("PATCH", repo(n), {"has_wiki": False, **text}, "has_wiki website"),
        lambda n: write("PATCH", repo(n), {"name": f"{n}-new", **text}, "name"),
        lambda n: write("DELETE", repo(n)),
        lambda n: write("PUT", f"{repo(n)}/topics", {"topics": ["go", "api"]}, "topics.0"),
        lambda n: write("POST", f"{issue(n)}/times", {"time": 60}),
        lambda n: write("DELETE", made(f"{issue(n)}/times", time=60)),
        lambda n: write("PUT", f"{shared}/collaborators/{user(n)}", {"permission": "read"}),
        lambda n: write("DELETE", put(f"{shared}/collaborators/{user(n)}")),
        lambda n: write("PUT", f"/user/following/{user(n)}"),
        lambda n: write("DELETE", put(f"/user/following/{user(n)}")),
        lambda n: write("PUT", repo(n).replace("/repos", "/user/starred")),
        lambda n: write("POST", f"{shared}/issues", {"title": n, "body": "Zoë's\n"}, "body"),
        lambda n: write("POST", f"{shared}/issues", {"title": n, "due_date": DUE, "assignees": ["zoe"]}, "assignees"),
        lambda n: write("POST", f"{shared}/issues", {"title": n, "labels": [number(label(n))]}, "labels"),
        lambda n: write("PATCH", issue(n), {"title": "New", "state": "closed"}, "title state"),
        lambda n: write("PATCH", issue(n), {"body": "New", "milestone": number(milestone(n))}, "milestone"),
        lambda n: write("PATCH", issue(n), {"body": "New", "due_date": DUE}, "due_date"),
        lambda n: write("DELETE", issue(n)),
        lambda n: write("POST", f"{issue(n)}/comments", {"body": "Zoë's"}),
        lambda n: write("PUT", f"{issue(n)}/lock", {"lock_reason": "Spam"}),
        lambda n: write("PUT", f"{issue(n)}/labels", {"labels": [number(label(n))]}),
        lambda n: write("PATCH", comment(n), {"body": "New"}),
        lambda n: write("DELETE", comment(n)),
        lambda n: write("POST", f"{shared}/labels", {"name": n, **tint}, "description"),
        lambda n: write("POST", f"{company}/labels", {"name": n, "color": "00aabb", "exclusive": True}, "exclusive"),
        lambda n: write("PATCH", label(n), {"name": f"{n}-new", **tint}, "name color"),
        lambda n: write("DELETE", label(n, company)),
        lambda n: write("POST", f"{shared}/milestones", {"title": n, "due_on": DUE, "description": "A"}, "due_on"),
        lambda n: write("PATCH", milestone(n), {"description": "New", "state": "closed"}, "state description"),
        lambda n: write("DELETE", milestone(n)),
        lambda n: write("POST", f"{shared}/releases", {"tag_name": n, "name": "One", "prerelease": True}, "prerelease"),
        lambda n: write("PATCH", release(n), {"name": "New", "body": "Notes"}, "name body"),
        lambda n: write("DELETE", release(n)),
        lambda n: write("DELETE", made(f"{shared}/tags", "name", tag_name=n)),
        lambda n: write("POST", f"{shared}/branches", {"new_branch_name": f"fix/{n}", "old_branch_name": "main"}),
        lambda n: write("PATCH", branch(n), {"name": f"{n}-new"}),
        lambda n: write("DELETE", branch(n)),
        lambda n: write("PATCH", protection(n), {"required_approvals": 2, "enable_push": True}, "required_approvals"),
        lambda n: write("DELETE", protection(n)),
        lambda n: write("POST", f"{shared}/hooks", target | {"branch_filter": "main"}, "events branch_filter"),
        lambda n: write("PATCH", hook(n), {"events": ["fork", "create"], "branch_filter": "dev"}, "branch_filter"),
        lambda n: write("DELETE", hook(n)),
        lambda n: write("POST", f"{company}/teams", {"name": n, "units_map": {"repo.code": "write"}}),
        lambda n: write("PATCH", team(n), {"name": n, "description": "New"}, "description"),
        lambda n: write("DELETE", team(n)),
        lambda n: write("PUT", f"{team(n)}/members/zoe"),
        lambda n: write("DELETE", put(f"{team(n)}/members/zoe")),
        lambda n: write("POST", f"{shared}/actions/variables/{n}", {"value": "A", "description": "B"}, "description"),
        lambda n: write("PUT", variable(n), {"value": "New", "description": "Why"}, "description"),
        lambda n: write("DELETE", variable(n)),
        lambda n: write("POST", f"{repo(n)}/contents/docs/a b.txt".replace(" ", "%20"), {"content": encoded("New")}),
        lambda n: change_file("PUT", n, content=encoded("New")),
        lambda n: change_file("DELETE", n),
        lambda n: write("PATCH", page(n), {"title": n, "content_base64": encoded("New"), "message": "Why"}),
        lambda n: write("DELETE", page(n)),
        lambda n: write("POST", f"{shared}/pulls", pull(n), "body"),
        lambda n: write("PATCH", made(f"{shared}/pulls", "number", **pull(n)), {"title": "A", "body": "B"}, "title"),
        lambda n: write("PATCH", "/user/settings", {"full_name": n, "location": n}, "location"),
    ]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_honest_writes_are_verified_and_lost_ones_fail(gitea, tmp_path):
    url, admin = gitea
    with lossy_http(url) as upstream:
        draft = suggest("--openapi", f"{upstream}/swagger.v1.json", "--upstream", upstream)
        with network_proxy(upstream, tmp_path, config=draft) as proxy:
            measure("Gitea", draft, scenes(url, admin), send_http(proxy, admin), workers=2)
